PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run test test-oldest lint bench docs

run: $(VENV)/app.installed
	$(BIN)/knn-tui $(ARGS)

test: $(VENV)/test.installed
	$(BIN)/pytest $(ARGS)

# With each dependency at the lower bound that pyproject.toml states. Snapshots record the newest.
test-oldest:
	$(PYTHON) -m venv $(VENV)-oldest
	sed -nE 's/^    "([a-z0-9-]+)>=([0-9.]+).*/\1==\2/p' pyproject.toml > $(VENV)-oldest/pins.txt
	$(VENV)-oldest/bin/python -m pip install --quiet --constraint $(VENV)-oldest/pins.txt --editable '.[test]'
	NUMBA_CACHE_DIR=$(abspath $(VENV))-oldest/kernels $(VENV)-oldest/bin/pytest --ignore tests/tui/test_snapshots.py $(ARGS)

lint: $(VENV)/lint.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/bench.installed
	$(BIN)/python -m benchmarks $(ARGS)

docs: $(VENV)/app.installed
	$(BIN)/python docs/generate.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/app.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/%.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
