PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST = OMP_NUM_THREADS=1 $(1)/bin/python -m pytest --numprocesses auto --maxprocesses 4 --quiet $(ARGS)

LOWEST_ENV ?= .venv-lowest
CONDA ?= micromamba
CONDA_ENV ?= .venv-conda
CONDA_PYTHON ?= 3.13

.PHONY: demo test test-lowest test-conda lint docs benchmark

demo: .venv/installed
	$(BIN)/praxeme demo --workers 2

test: .venv/installed-dev
	$(call PYTEST,.venv)

# Every dependency and extra at the lower bound that pyproject.toml declares.
test-lowest: | $(LOWEST_ENV)/bin/python
	$(PYTHON) .ci/lowest_constraints.py > $(LOWEST_ENV)/constraints.txt
	$(LOWEST_ENV)/bin/python -m pip install --quiet --constraint $(LOWEST_ENV)/constraints.txt \
		--editable ".[dev]"
	$(call PYTEST,$(LOWEST_ENV))

# A newer Python with conda-forge's PyBullet and torch, and the newest other dependencies.
test-conda: | $(CONDA_ENV)/bin/python
	$(CONDA_ENV)/bin/python -m pip install --quiet --editable ".[dev]"
	$(call PYTEST,$(CONDA_ENV))

docs: .venv/installed-dev
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/docs

benchmark: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python $(LOWEST_ENV)/bin/python:
	$(PYTHON) -m venv $(@:/bin/python=)

$(CONDA_ENV)/bin/python:
	$(CONDA) create --yes --quiet --prefix $(abspath $(CONDA_ENV)) --channel conda-forge \
		python=$(CONDA_PYTHON) pip pybullet "pytorch-cpu>=2.13"

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) ".[dev]"
	touch $@ .venv/installed
