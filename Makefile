# Each target sets up what it needs: uv, if it is not on PATH, goes into .tools, and the packages into .venv.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/uv/bin/uv)
BIN := .venv/bin
IMAGE_BASE ?= python:3.13-slim

.PHONY: run test lint test-clickhouse test-spark test-trino test-image docs install

run: install  ## The daemon on the example, at http://127.0.0.1:11951
	$(BIN)/driftmon run -c config/driftmon.yaml

test: install  ## Tests that need a server which is not installed are skipped
	$(BIN)/pytest -q -n auto --maxprocesses 8 --dist worksteal -k "not trino" --ignore tests/deploy/test_image.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

test-clickhouse: install  ## Needs 0.5 GB for ClickHouse's engine
	$(UV) run --quiet --locked --all-extras --group chdb pytest -q tests/sources/sql -k clickhouse

test-spark: install  ## Needs Java 17, and 0.5 GB for Spark
	$(UV) run --quiet --locked --all-extras --group pyspark pytest -q tests/sources/sql -k spark

test-trino: install  ## Needs micromamba, and 1.4 GB for Trino
	test -d .trino || micromamba create -y -p .trino -c conda-forge trino-server
	TRINO_PREFIX=.trino $(BIN)/pytest tests/sources/sql -k trino

test-image: install  ## Needs buildah, and a base image
	IMAGE_BASE=$(IMAGE_BASE) $(BIN)/pytest tests/deploy/test_image.py

docs: install  ## The configuration reference and JSON Schema, from the models
	$(BIN)/python -m driftmon.config.reference docs

install: $(UV)
	@$(UV) sync --quiet --locked --all-extras
	@$(BIN)/python -m compileall -q driftmon

.tools/uv/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools/uv uv || { $(PYTHON) -m venv .tools/uv && .tools/uv/bin/pip install --quiet uv; }
