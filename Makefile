# make            set up .venv/ with the library, the command and the development tools
# make test       run the tests; PYTEST_ARGS="test/models -x" narrows them
# make lint       check style, types and the order of imports between layers
# make bench-deps add what the benchmarks compare against

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip

# cpu leaves out several GB of CUDA libraries. default takes whichever torch the configured index offers.
TORCH ?= $(shell [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && echo cpu || echo default)
TORCH_VERSION ?= 2.13.0
# An extra package index that offers CPU builds of torch.
TORCH_INDEX ?=

.PHONY: install test lint bench-deps

install: .venv/.installed

test: install
	$(BIN)/python -m pytest $(PYTEST_ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench-deps: install
	$(PIP) install -e '.[bench]'

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# A torch that is already there is kept. Failing pip's own indexes, uv knows where PyTorch publishes CPU builds.
.venv/.installed: setup.py | $(BIN)/pip
ifeq ($(TORCH),cpu)
	$(PIP) show --quiet torch 2>/dev/null \
	|| $(PIP) install $(if $(TORCH_INDEX),--extra-index-url '$(TORCH_INDEX)') 'torch==$(TORCH_VERSION)+cpu' \
	|| { $(PIP) install uv && $(BIN)/uv pip install --python $(BIN)/python --torch-backend cpu 'torch==$(TORCH_VERSION)'; } \
	|| echo 'No CPU build of torch is in reach, so the larger default build follows. TORCH_INDEX can name a source.' >&2
endif
	$(PIP) install -e '.[dev]'
	touch $@
