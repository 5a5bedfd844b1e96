PYTHON ?= python3
BIN := .venv/bin
SOURCES := $(shell find src -name '*.py')

.PHONY: demo test lint docs installs

demo: .venv/installed .venv/fresh
	$(BIN)/arrayon demo

test: .venv/installed-dev .venv/fresh
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/mkdocs build --strict

# The last commit, as a wheel and by its URL: each must run the demo from a new environment elsewhere.
installs:
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; cd "$$scratch"; \
	$(PYTHON) -m pip wheel --quiet --no-deps "git+file://$(CURDIR)"; \
	for source in ./arrayon-*.whl "git+file://$(CURDIR)"; do \
		$(PYTHON) -m venv --clear env; env/bin/pip install --quiet "$$source"; \
		rm -rf arrayon-demo; env/bin/arrayon demo; ls arrayon-demo/*.html; \
	done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed

# Numba's cache does not notice a change in a kernel that is called from another file.
.venv/fresh: $(SOURCES) | $(BIN)/python
	find src -name '*.nb[ic]' -delete
	touch $@
