PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt
NATIVE := $(shell find native -name '*.[ch]pp')
NATIVE_TESTS := $(wildcard tests/native/*.[ch]pp)

# Ninja cannot join the job server of make before 4.4, and prints an error if it is told of one.
unexport MAKEFLAGS

.PHONY: setup train test lint format sanitize sanitized-core sanitize-threads check-kernels gpu-check

setup: .venv/installed

# Extra settings go in ARGS, as in: make train ARGS="game=hexo max_minutes=10"
train: setup
	$(BIN)/hexzero train $(ARGS)

test: .venv/dev-installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

# docs/gpu.md says what it checks. Its last line is the verdict.
gpu-check: setup
	@$(BIN)/hexzero doctor --full $(if $(filter experiment=%,$(ARGS)),,experiment=hex_gpu) $(ARGS)

lint: .venv/dev-installed node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest hexzero._core --mypy-config-file .ci/stubtest.ini
	$(BIN)/lint-imports --no-cache
	$(BIN)/clang-format --dry-run --Werror $(NATIVE) $(NATIVE_TESTS)
	npm run --silent lint

format: .venv/dev-installed node_modules/.package-lock.json
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/clang-format -i $(NATIVE) $(NATIVE_TESTS)
	npm run --silent format

sanitized-core: .venv/tools-installed
	PATH="$(CURDIR)/$(BIN):$$PATH" cmake -S native -B build/sanitize -G Ninja -DHEXZERO_SANITIZE=ON \
	  -DPython_EXECUTABLE="$(CURDIR)/$(BIN)/python" -Dpybind11_DIR="$$($(BIN)/pybind11-config --cmakedir)"
	$(BIN)/cmake --build build/sanitize

# The core's tests under AddressSanitizer and UBSan. Linux and GCC only. Python itself leaks at exit.
sanitize: .venv/dev-installed sanitized-core
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
	  ASAN_OPTIONS=detect_leaks=0 $(BIN)/pytest tests/core --core build/sanitize/_core*.so \
	  --numprocesses 2 --capture sys

# Self-play, search, replay and the kernels on several threads, under ThreadSanitizer.
sanitize-threads: .venv/tools-installed
	PATH="$(CURDIR)/$(BIN):$$PATH" cmake -S native -B build/threads -G Ninja -DHEXZERO_CHECKS=ON \
	  -DHEXZERO_SANITIZE=thread
	$(BIN)/cmake --build build/threads --target check_threads
	build/threads/checks/check_threads

# AVX-512 under SIMDe, and NEON and old x86 processors under QEMU. docs/cpu.md says what it needs.
check-kernels: .venv/tools-installed
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/native/check-kernels

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' || \
	  { echo "hexzero needs Python 3.11 to 3.13; name one with: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

# Without build isolation, Hydra's antlr4, which comes as source, needs setuptools and wheel here.
.venv/tools-installed: constraints.txt | $(BIN)/python
	$(INSTALL) scikit-build-core pybind11 cmake ninja setuptools wheel
	touch $@

.venv/installed: .venv/tools-installed pyproject.toml $(shell find native -name CMakeLists.txt) $(NATIVE)
	@echo "Installing dependencies and building the native core; the first time takes a few minutes."
	$(INSTALL) --no-build-isolation --editable .
	touch $@

.venv/dev-installed: .venv/installed
	$(INSTALL) --no-build-isolation --editable '.[dev]'
	touch $@

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund
