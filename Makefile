PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
# With PYTHONDONTWRITEBYTECODE set, each process that a test starts would compile the package again.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest

.PHONY: install demo test test-slow lint bench lock

install: .venv/installed

$(UV):
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/installed: pyproject.toml requirements.txt | $(UV)
	$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements.txt
	$(UV) pip install --quiet --python $(BIN)/python --no-deps --editable .
	@touch $@

demo: install
	@$(BIN)/failmine demo

test: install
	$(PYTEST) -n auto --dist worksteal

# Every kill, DAG run and browser test that `make test` leaves out.
test-slow: install
	$(PYTEST) -n auto --dist worksteal -m slow

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# HISTORY and BUILDS (import files) and LOGS (folders) put real logs in the place of made-up ones.
bench: install
	$(BIN)/python -m compileall -q mining
	@missed=0; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	bench() { $(BIN)/python -m benchmarks."$$@" || missed=1; }; \
	bench throughput $(if $(HISTORY),--history $(HISTORY)) $(if $(BUILDS),--builds $(BUILDS)) $(if $(LOGS),--logs $(LOGS)); \
	bench commands $(if $(BUILDS),--builds $(BUILDS)); \
	for name in queries triage explorer; do bench $$name --lake "$$scratch/lake"; done; \
	for name in grouping nights pull first_pull files replay shards; do bench $$name; done; \
	exit $$missed

lock: | $(UV)
	$(UV) lock --quiet
	$(UV) export --quiet --frozen --no-emit-project --all-extras --no-header --no-annotate -o requirements.txt

include infra/infra.mk
