# Airflow on this machine. CONFIG=FILE takes the sample's place; PORT is that of the UI.
PORT ?= 8080
WORKERS ?= 2
LAUNCH_OPTIONS = --port $(PORT) $(if $(CONFIG),--config "$(CONFIG)")

.PHONY: airflow cluster cluster-stop test-cluster

airflow: install
	@$(BIN)/python -m infra airflow .run/airflow $(LAUNCH_OPTIONS)

cluster: install
	@$(BIN)/python -m infra cluster .run/cluster $(LAUNCH_OPTIONS) --workers $(WORKERS)

cluster-stop: install
	@$(BIN)/python -m infra stop .run/cluster

test-cluster: install
	$(PYTEST) -m cluster tests/cluster
