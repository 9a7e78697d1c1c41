# Each target sets up what it needs in .venv. Choose the interpreter with PYTHON=path.
# ONNX Runtime, OpenCC and wordcloud have no wheels yet for a newer Python than .python-version.
PYTHON ?= $(shell command -v python$$(cat .python-version) || echo python3)
BIN := .venv/bin
# A test file stays on one worker, so its fixtures are built once. Each worker has one core.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: help serve test test-quick lint benchmark pins

help:
	@echo 'make serve                run the service; options go in ARGS="--port 9000"'
	@echo 'make test                 run the tests; options for pytest go in ARGS'
	@echo 'make test-quick           run the tests that start no process'
	@echo 'make lint                 check style, types and import layers'
	@echo 'make benchmark DATA=path  compare accuracy and speed with the baselines'
	@echo 'make pins                 update constraints.txt from pyproject.toml'

serve: .venv/compiled
	$(BIN)/newsbayes serve $(ARGS)

test: .venv/installed-dev .venv/compiled
	$(PYTEST) $(ARGS)

test-quick: .venv/installed-dev .venv/compiled
	$(PYTEST) -m 'not slow' $(ARGS)

# mypy and import-linter cannot see the package-dir mapping of the usual editable install.
# A strict one is a tree of links under build/, laid out like the wheel.
lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@rm -rf build/__editable__.*
	$(INSTALL) --no-deps --no-build-isolation --ignore-installed --no-warn-script-location \
		--prefix build/lint --config-settings editable_mode=strict --editable .
	cd build/__editable__.* && ../../$(BIN)/mypy --config-file ../../pyproject.toml \
		--cache-dir ../../.mypy_cache newsbayes
	cd build/__editable__.* && ../../$(BIN)/lint-imports --no-cache --no-logo ../../.importlinter

# Without DATA, stop before the slow install.
benchmark: $(if $(DATA),.venv/installed-benchmarks)
	$(if $(DATA),,$(error Name the data directory: make benchmark DATA=path))
	$(BIN)/python -m benchmarks $(DATA) $(ARGS)

# Keeps the pins that still fit; ARGS=--upgrade moves them all. A constraint installs nothing,
# so the markers of other platforms can go.
pins: .venv/created
	$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal \
		--no-header --no-annotate --output-file constraints.txt $(ARGS)
	sed -i.old 's/ ;.*//' constraints.txt && rm constraints.txt.old

.venv/created: .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null || { \
		echo "newsbayes needs Python 3.14 or newer. Found: $$($(PYTHON) --version 2>&1)"; \
		echo "Name a newer one, as in: make $(MAKECMDGOALS) PYTHON=/opt/bin/python3.14"; exit 1; } >&2
	$(PYTHON) -m venv --clear .venv
	@touch $@

.venv/installed: .venv/created pyproject.toml constraints.txt
	$(INSTALL) --constraint constraints.txt --editable .
	@touch $@

.venv/compiled: .venv/installed $(shell find app training -name '*.py')
	@echo 'Compiling the hot loops. The first time takes about a minute.'
	$(BIN)/newsbayes compile
	@touch $@

# An extra includes the run-time dependencies.
.venv/installed-%: .venv/created pyproject.toml constraints.txt
	$(INSTALL) --constraint constraints.txt --editable '.[$*]'
	@touch $@ .venv/installed
