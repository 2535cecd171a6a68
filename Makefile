PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test test-arm test-gnuradio test-lowest programs lint models

demo: $(VENV)/.base
	$(BIN)/edgerad demo

test: $(VENV)/.dev programs
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 4 -rs

programs:
	@sh tests/install-programs.sh tshark:tshark mosquitto:mosquitto ogrinfo:gdal-bin openssl:openssl \
		chromium:chromium chromedriver:chromium-driver systemd-analyze:systemd pdftohtml:poppler-utils

test-gnuradio: $(VENV)/.dev
	@sh tests/install-programs.sh gnuradio-config-info:gnuradio
	$(BIN)/pytest tests/gnuradio/real_flowgraph.py

test-arm: $(VENV)/.dev build/arm/bookworm build/arm/trixie
	@sh tests/install-programs.sh qemu-aarch64-static:qemu-user-static
	$(BIN)/python tests/arm/emulate.py build/arm

# An arm64 Debian with Python alone. It is only unpacked, so nothing of it runs outside qemu.
build/arm/bookworm build/arm/trixie:
	@sh tests/install-programs.sh mmdebstrap:mmdebstrap
	rm -rf $@.part && mkdir -p $(@D)
	mmdebstrap --variant=extract --architectures=arm64 --include=base-files,python3,libstdc++6 $(@F) $@.part
	mv $@.part $@

# The tests on the lowest version of each dependency that pyproject.toml allows.
test-lowest: $(VENV)/.dev programs
	$(PYTHON) -m venv --clear build/lowest
	$(BIN)/python tests/lowest.py > build/lowest/constraints.txt
	build/lowest/bin/pip install --quiet --constraint build/lowest/constraints.txt --editable '.[dev]'
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 build/lowest/bin/pytest -n auto --maxprocesses 4 -rs

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

models: $(VENV)/.dev
	$(BIN)/python -m edgerad_models

$(VENV)/.base: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

$(VENV)/.dev: $(VENV)/.base
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
