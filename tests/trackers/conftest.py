from tests.sources.conftest import waits  # noqa: F401
