PYTHON ?= python3
BIN := .venv/bin
DATA ?= ../shared/data/sp500
PYTEST := $(BIN)/python -m pytest -n 2 --dist loadgroup

.PHONY: install demo test test-data lint bench

install: .venv/installed

demo: .venv/installed
	$(BIN)/backtester run demo

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(PYTEST) -m "not real_data"

test-data: .venv/installed-dev
	$(PYTEST) -m real_data

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m pip install --quiet --editable ".[bench]"
	$(BIN)/python benchmarks/speed.py $(DATA)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[dev,cluster,fast]"
	touch $@ .venv/installed
