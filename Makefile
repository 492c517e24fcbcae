PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: demo test lint speed accuracy

demo: .venv/.installed
	mkdir -p build
	$(BIN)/selfgraph embed examples/edges.csv --nodes examples/nodes.csv --label segment \
		-o build/demo.csv
	@head -n 4 build/demo.csv | cut -d, -f1-5

test: .venv/.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2

lint: .venv/.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

speed: .venv/.installed
	$(BIN)/python -m benchmarks speed

accuracy: .venv/.installed
	$(BIN)/python -m benchmarks accuracy

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test,lint]'
	touch $@
