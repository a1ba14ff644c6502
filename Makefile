PYTHON ?= python3
TORCH := torch==2.13.0
TORCH_CPU_INDEX := https://download.pytorch.org/whl/cpu
BIN := .venv/bin
SPEED_SCRIPTS := $(filter-out $(if $(CYCLESMITH_SKF),,benchmarks/speed_water%),$(wildcard benchmarks/speed_*.py))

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
	for script in $(SPEED_SCRIPTS); do echo "== $$script"; $(BIN)/python $$script || exit; done

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cyclesmith needs Python 3.11 or later. Name one, as in: make demo PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

# On Linux, PyPI's torch brings gigabytes of CUDA. The CPU build comes from pip's own sources or PyTorch's.
.venv/.torch: | $(BIN)/python
ifeq ($(shell uname),Linux)
	-$(BIN)/pip install -q --no-deps "$(TORCH)+cpu" 2>/dev/null || \
	$(BIN)/pip install -q --no-deps "$(TORCH)+cpu" --index-url $(TORCH_CPU_INDEX)
endif
	touch $@

.venv/.dev: pyproject.toml .venv/.torch
	$(BIN)/pip install -q "$(TORCH)" -e ".[dev,deep,cluster]"
	touch $@

.venv/.bench: .venv/.dev
	$(BIN)/pip install -q "$(TORCH)" -e ".[bench]"
	touch $@
