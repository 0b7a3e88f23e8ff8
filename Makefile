PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
EXTRAS := dev
ifneq ($(shell command -v nvidia-smi),)
EXTRAS := dev,gpu
endif

.PHONY: demo test lint benchmark gpu-check

demo: $(READY)
	$(BIN)/accelerate launch --quiet --num_processes 1 --num_machines 1 --mixed_precision no --dynamo_backend no \
		recipes/round.py recipes/demo.yaml

test: $(READY)
	$(BIN)/pytest -n auto --maxprocesses 8 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

benchmark: $(READY)
	$(BIN)/python -m benchmarks

gpu-check: $(READY)
	@$(BIN)/python -m benchmarks.gpu_check

$(READY): requirements.txt constraints.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[$(EXTRAS)]'
	touch $@
