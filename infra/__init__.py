"""Runs Airflow on this machine, for `make airflow`, `make cluster` and the tests. It is not part of the wheel."""
