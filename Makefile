PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-without-shared lint

demo: $(VENV)/core.installed
	$(BIN)/ballhawk demo

test: $(VENV)/dev.installed
	$(BIN)/python -m pytest

test-without-shared: $(VENV)/dev.installed
	PYTHONPATH=.ci $(BIN)/python -m pytest -p without_shared

lint: $(VENV)/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/core.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/dev.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python -m pip install --quiet --no-deps 'rcsssmj>=0.2.1,<0.3'
	touch $@
