PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/run
	$(BIN)/spotter demo $(ARGS)

test: .venv/dev
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/dev
	$(BIN)/python -m tools.bench $(ARGS)

.venv/run: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev,cluster,deep]'
	touch $@ .venv/run
