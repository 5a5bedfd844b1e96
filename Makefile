VERSION := $(shell cat .python-version)
BIN := .venv/bin

# The pinned version, wherever it is: by its own name, as the default, or through uv or pyenv.
IS_PINNED = -c 'import sys; print(sys.executable) if sys.version.startswith("$(VERSION).") else sys.exit(1)'
PYTHON ?= $(shell for python in python$(VERSION) python3 python \
	"$$(uv python find $(VERSION) 2>/dev/null)" "$$(pyenv prefix $(VERSION) 2>/dev/null)/bin/python"; \
	do "$$python" $(IS_PINNED) 2>/dev/null && break; done)
FOUND = $(or $(PYTHON),$(error arrayon needs Python $(VERSION), since h5py has no newer build: \
	install it, or name it with PYTHON=))

.PHONY: demo test quick lint docs installs

demo: .venv/installed
	$(BIN)/arrayon demo

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

quick: .venv/installed-dev
	$(BIN)/pytest --quick -n auto --maxprocesses 4 --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed-dev
	$(BIN)/zensical build --clean --strict

# The last commit, as a wheel and by its URL: each must run the demo from a new environment elsewhere.
installs:
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; "$(FOUND)" -m venv "$$scratch/env"; \
	cd "$$scratch"; env/bin/pip wheel --quiet --no-deps "git+file://$(CURDIR)"; \
	for source in ./arrayon-*.whl "git+file://$(CURDIR)"; do \
		"$(FOUND)" -m venv --clear env; env/bin/pip install --quiet "$$source"; \
		rm -rf arrayon-demo; env/bin/arrayon demo; ls arrayon-demo/*.html; \
	done

# Named for its version, so that an environment of another is made again.
.venv/python-$(VERSION):
	"$(FOUND)" -m venv --clear .venv
	touch $@

.venv/installed: pyproject.toml .venv/python-$(VERSION)
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml .venv/python-$(VERSION)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ .venv/installed
