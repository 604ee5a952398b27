PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test test-quick lint openapi examples constraints

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "phrasegate needs Python 3.11 or later: try make PYTHON=python3.12")'
	@echo "Installing into .venv. The first time, this downloads PyTorch."
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[local,dev]'
	@touch $@

demo: install
	$(BIN)/phrasegate demo --html demo-report.html

# Three workers on two cores, since the end-to-end tests often wait for a process.
test: install
	$(BIN)/pytest --numprocesses 3

# The unit and service tiers. tests/support/tiers.py says which tests those are.
test-quick: install
	$(BIN)/pytest --numprocesses 2 --quick

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# After a change to the API.
openapi: install
	$(BIN)/python openapi/update.py

# After a change to the replies' shape or figures.
examples: install
	$(BIN)/python openapi/update.py --record

# Pins what is installed. Local version labels such as +cpu are dropped.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+[a-z0-9.]*$$//' > constraints.txt
