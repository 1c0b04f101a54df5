PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test lint benchmarks

demo: $(INSTALLED)
	$(BIN)/gardenpath demo -o demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(INSTALLED)
	$(BIN)/pip install -q -c constraints.txt -r benchmarks/requirements.txt
	$(BIN)/python benchmarks/scoring.py
	$(BIN)/python benchmarks/alternatives.py
	$(BIN)/python benchmarks/syntax.py
	$(BIN)/python benchmarks/comparing.py
	$(BIN)/python benchmarks/mixed.py
	$(BIN)/python benchmarks/scanpaths.py
	$(BIN)/python benchmarks/production.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/commands.py
	$(BIN)/python benchmarks/paths.py
	$(BIN)/python benchmarks/fmri.py

$(INSTALLED): pyproject.toml constraints.txt .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install -q -c constraints.txt -e ".[dev]"
	touch $@
