PYTHON ?= python3
BIN := .venv/bin
export GECKO_TEST_DATA ?= $(abspath ../shared)
export ORT_DISABLE_TELEMETRY := 1

.PHONY: install demo bundle test test-slow test-py310 lint format generate e2e bench evaluate soak tools

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: set PYTHON")'
	$(PYTHON) -m venv .venv

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@echo "Installing all of Gecko and its tools into .venv. That is about 7 GB, most of it torch."
	$(BIN)/pip install --constraint constraints.txt --editable ".[all,dev]"
	@touch $@ .venv/installed-edge

.venv/installed-edge: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	@echo "Installing the detector and the video decoder into .venv."
	$(BIN)/pip install --constraint constraints.txt --editable ".[edge]"
	@touch $@

tools:
	@scripts/install-tools

demo: .venv/installed-edge
	$(BIN)/python scripts/demo.py

# The images and the stock model, as files that K3s imports. ARGS=--help lists the options.
bundle:
	$(PYTHON) scripts/bundle.py $(ARGS)

test: install tools
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup --no-loadscope-reorder $(ARGS)

# The web page in a real browser, the large models, fuzzing of the API, and the long scenarios.
test-slow: install tools
	OMP_NUM_THREADS=1 $(BIN)/pytest -m "browser or slow" --numprocesses 2 --dist loadfile $(ARGS)

# JetPack 6 has Python 3.10, so the core and the model pod must run on it.
test-py310: tools
	@scripts/install-tools python3.10
	.tools/python3.10/bin/pip install --quiet --root-user-action=ignore ".[edge]" hypothesis kubernetes psutil pytest pytest-timeout scikit-image
	.tools/python3.10/bin/pytest tests/core tests/edge $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

generate: install
	$(BIN)/python -m gecko_core.api.crds
	$(BIN)/python -m scripts.chart_reference

e2e: install tools
	$(BIN)/pytest -m e2e --timeout 1800 --capture no --verbose tests/e2e $(ARGS)

soak: install tools
	$(BIN)/pytest -m soak --timeout 2400 --capture no --verbose tests/soak $(ARGS)

bench: install tools
	$(BIN)/python -m benchmarks $(ARGS)

evaluate: install tools
	$(BIN)/python -m benchmarks.evaluation $(ARGS)
