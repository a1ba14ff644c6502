PYTHON ?= python3
# The pin lets pip take torch's CPU build where one is offered. See docs/architecture.md.
TORCH ?= torch==2.13.0
BIN := .venv/bin

.PHONY: demo test lint bench

demo: .venv/.base
	$(BIN)/cyclesmith discover heat-loss

test: .venv/.dev
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.bench
	for script in benchmarks/speed_*.py; do echo "== $$script"; $(BIN)/python $$script || exit; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q "$(TORCH)" -e ".[dev,deep,cluster]"
	touch $@

.venv/.bench: .venv/.dev
	$(BIN)/pip install -q "$(TORCH)" -e ".[bench]"
	touch $@
