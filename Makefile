PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
# A file goes to one worker, so that its fixtures are made once.
PYTEST := -m pytest --numprocesses 2 --dist loadfile
# Quick ones that lean on other libraries.
CORE_TESTS := tests/database/test_key_inference.py tests/database/test_postgresql.py tests/graph \
	tests/io/test_collection_files.py tests/io/test_files.py tests/sparse/test_eigen.py \
	tests/features/test_columns.py tests/evaluation/test_groups.py tests/evaluation/test_similar.py \
	tests/schema tests/cli/test_end_to_end.py \
	tests/database/test_database_graph.py::test_duckdb_declares_its_keys

.PHONY: demo test test-oldest lint docs speed accuracy

demo: .venv/.installed
	mkdir -p build
	$(BIN)/selfgraph embed examples/edges.csv --nodes examples/nodes.csv --label segment \
		-o build/demo.csv
	@head -n 4 build/demo.csv | cut -d, -f1-5

test test-oldest: export OMP_NUM_THREADS := 1
# Tests start many processes, and without bytecode each would compile the package again.
test test-oldest: export PYTHONDONTWRITEBYTECODE :=

test: .venv/.installed
	$(BIN)/python $(PYTEST)

test-oldest: build/oldest/.installed
	build/oldest/bin/python $(PYTEST) $(CORE_TESTS)

lint: .venv/.installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: .venv/.installed
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

speed: .venv/.installed
	$(BIN)/python -m benchmarks speed

accuracy: .venv/.installed
	$(BIN)/python -m benchmarks accuracy

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[test,lint,docs]'
	touch $@

build/oldest/.installed: .venv/.installed .ci/oldest
	.ci/oldest $(@D)
	touch $@
