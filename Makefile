PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
TOOLS := .venv/.tools

.PHONY: app install test lint screenshots

app: $(INSTALLED)
	$(BIN)/exoveil app

install: $(INSTALLED)

test: $(TOOLS)
	$(BIN)/pytest

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshots: $(TOOLS)
	$(BIN)/python docs/screenshots.py

$(INSTALLED): requirements.txt pyproject.toml
	@[ "$$(uname)" != Darwin ] || brew list libomp >/dev/null 2>&1 || \
		echo "On a Mac, XGBoost needs OpenMP: brew install libomp"
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --requirement requirements.txt --editable .
	touch $@

$(TOOLS): requirements-test.txt $(INSTALLED)
	$(BIN)/python -m pip install --requirement requirements-test.txt
	touch $@
