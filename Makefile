PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: run test test-postgres conformance lint bench screenshot

run: $(VENV)/.has-run
	$(BIN)/memoryhub serve $(ARGS)

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -n auto $(ARGS)

test-postgres: $(VENV)/.has-test
	$(BIN)/python -m tests.postgres -n auto $(ARGS)

conformance: $(VENV)/.has-test
	$(BIN)/python -m tests.conformance $(ARGS)

# These checks load the settings, which must not touch a real hub's data.
lint: export MEMORYHUB_HOME := $(abspath $(VENV))/lint-home
lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks $(ARGS)

screenshot: $(VENV)/.has-test
	$(BIN)/python -m tests.browser.screenshot docs/screenshot.png

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "MemoryHub needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-run: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing MemoryHub into $(VENV)"
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable '.[$*]'
	@touch $@
