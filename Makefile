# Every target does its own set-up in .venv. It needs Python 3.10 or newer with its headers, and a C++ compiler.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# .venv has its own ROS, which must not mix with one that the shell has sourced.
ifdef ROS_DISTRO
unexport AMENT_PREFIX_PATH CMAKE_PREFIX_PATH LD_LIBRARY_PATH PYTHONPATH RMW_IMPLEMENTATION ROS_DISTRO
endif

.PHONY: install demo test quick score floors train gpu lint format

install: $(INSTALLED)

demo: $(INSTALLED)
	$(BIN)/camcue demo --out out/demo

test: lint
	$(BIN)/pytest

quick: $(INSTALLED)
	$(BIN)/pytest -m "not slow and not gpu"

# `make score DATA="folder another"` scores the sets in those folders. See docs/benchmarks.md.
score: $(INSTALLED)
	$(BIN)/python -m benchmarks --data $(DATA) --sets $(SETS) $(FLAGS)

# Raises the floors to just under the figures of the last `make score`.
floors: $(INSTALLED)
	$(BIN)/python -m benchmarks.floors $(FLAGS)

# Trains and scores a small checkpoint. Each command carries on where it was stopped.
train: $(INSTALLED)
	$(BIN)/camcue curate --simulate 3 --frames 400 --per-group 8 --test-share 0.34 --held-out 0.1 --dense --out out/train/data
	$(BIN)/camcue train out/train/data --recipe config/train_two_cores.yaml --out out/train/run
	$(BIN)/camcue eval out/train/data --checkpoint out/train/run --context oracle robot --method pose-only shuffled --limit 100 \
		--set answering.method=geometry --out out/train/report

# `make gpu GPU_PYTHON=python3` uses an environment that you already have, and needs no ROS.
GPU_PYTHON := $(BIN)/python
GPU_SIZE := 7b
gpu: $(if $(filter $(BIN)/python,$(GPU_PYTHON)),$(INSTALLED))
	$(GPU_PYTHON) -m pytest test/gpu
	$(GPU_PYTHON) -m camcue_ros bench --random-weights $(GPU_SIZE) --set device=cuda

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

format: $(INSTALLED)
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

$(BIN)/pip:
	$(PYTHON) -m venv .venv
	touch .venv/COLCON_IGNORE

# The isolated build is pinned too: by the first variable before pip 26.2, and by the second from 25.3 on.
$(INSTALLED): export PIP_CONSTRAINT := requirements/constraints.txt
$(INSTALLED): export PIP_BUILD_CONSTRAINT := requirements/constraints.txt
$(INSTALLED): pyproject.toml setup.py CMakeLists.txt $(wildcard requirements/* msg/* srv/* action/*) | $(BIN)/pip
	@echo "Installing into .venv and generating the ROS interfaces; the first time takes a few minutes."
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
