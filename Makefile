PYTHON ?= python3
VENV ?= .venv
WEIBO ?= ../shared/weibo
BIN = $(VENV)/bin
ENGINES = .venv-engines
# The chDB wheels that hold older ClickHouse engines. The first is the least that Tingchao accepts.
CHDB_25.8 = chdb==4.0.2
CHDB_26.3 = chdb-core==26.3.0

.PHONY: demo install transformers test test-quick test-engines accuracy bench bench-all release lint kafka grafana-files

demo: install
	$(BIN)/tingchao demo
	@echo "To have the tingchao command in this shell: . $(BIN)/activate"
	@echo "To see the dashboard at http://127.0.0.1:8600, run: $(BIN)/tingchao serve --data tingchao-demo"

install: $(VENV)/has-base
transformers: $(VENV)/has-transformers

test: $(VENV)/has-dev
	$(BIN)/pytest

# About two minutes on two cores, once the first run has compiled the tracker.
test-quick: $(VENV)/has-dev
	$(BIN)/pytest -m 'smoke or not (slow or integration)'

# The tests that use a ClickHouse server, on older engines.
test-engines: $(VENV)/has-dev $(ENGINES)/25.8/installed $(ENGINES)/26.3/installed
	$(BIN)/pytest --engine $(ENGINES)/25.8 tests/storage tests/grafana
	$(BIN)/pytest --engine $(ENGINES)/26.3 tests/storage tests/grafana -k 'embedded_engines or no_rows or test_queries'

$(ENGINES)/%/installed: | $(BIN)/pip
	$(BIN)/pip install --quiet --no-deps --upgrade --target $(@D) $(CHDB_$*)
	touch $@

# Fails when a figure on the bench and dense files misses its limit.
accuracy: install
	$(BIN)/python benchmarks/accuracy.py $(WEIBO)/bench --check
	$(BIN)/python benchmarks/accuracy.py $(WEIBO)/dense --check

# Prints the main tables of docs/benchmarks.md, within an hour on two cores. Run nothing else meanwhile.
bench: $(VENV)/has-dev release
	PATH=$(abspath $(BIN)):$$PATH bash benchmarks/all $(WEIBO) quick

# Those, the long runs, and the comparisons with other tools, in about five hours.
bench-all: $(VENV)/has-bench $(VENV)/has-dev release
	$(BIN)/pip install --quiet --no-deps turftopic==0.28.0  # it pins an older rich; the extra has what it needs
	PATH=$(abspath $(BIN)):$$PATH bash benchmarks/all $(WEIBO)

# Release 0.1.0, for the benchmarks to compare with. It shares the libraries of this checkout, and adds the one it lacks.
release: .venv-release/tingchao
.venv-release/tingchao: | $(BIN)/pip
	$(BIN)/pip install --quiet --no-deps --target $(@D) chardet==7.8.0 "git+file://$(CURDIR)@50d749d"

kafka:
	bash deploy/kafka-local/start kafka-data

# After a change in tingchao/grafana.
grafana-files: install
	$(BIN)/tingchao grafana files deploy/grafana

# Fresh secrets for docker-compose.yml, which has no default ones.
.env:
	umask 077; $(PYTHON) -c 'import secrets, sys; [print(f"{name}={secrets.token_hex(24)}") for name in sys.argv[1:]]' \
		CLICKHOUSE_PASSWORD TINGCHAO_TOKEN VLLM_API_KEY \
		GRAFANA_ADMIN_PASSWORD GRAFANA_CLICKHOUSE_PASSWORD GRAFANA_SECRET_KEY > $@

lint: $(VENV)/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(VENV)/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --constraint constraints.txt --editable '.$(if $(filter base,$*),,[$*])'
	touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11+ is needed: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
