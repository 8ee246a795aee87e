# make        set up .venv/ with the library, the command and the development tools
# make test   run the tests; test-core and test-ros are its halves, and PYTEST_ARGS="-k lost" narrows one
# make test-slow  run those that `make test` leaves out for their time
# make demo   build a memory of a small simulated home with the real networks, ask it questions, draw a picture
# make bench  run the product and three baselines through days in simulated homes; BENCH_ARGS="--seeds 0" narrows it
# make lint   check style, types and the order of imports between layers
# make nodes  set up .venv/nodes/ with the pip packages that the ROS nodes need, and fetch their networks

PYTHON ?= python3
BIN := .venv/bin

# cpu leaves out several GB of CUDA libraries. default takes whichever torch the configured index offers.
TORCH ?= $(shell [ "$$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1 && echo cpu || echo default)
TORCH_VERSION ?= 2.16.0
# An extra package index that offers CPU builds of torch.
TORCH_INDEX ?=
# Further options for the pip of `make nodes`.
PIP_FLAGS ?=

# A torch that is already there is kept. Failing pip's own indexes, uv knows where PyTorch publishes CPU builds.
define install_torch
	[ $(TORCH) != cpu ] || $(1)/pip show --quiet torch 2>/dev/null \
	|| $(1)/pip install $(if $(TORCH_INDEX),--extra-index-url '$(TORCH_INDEX)') 'torch==$(TORCH_VERSION)+cpu' \
	|| { $(1)/pip install uv && $(1)/uv pip install --python $(1)/python --torch-backend cpu torch; } \
	|| echo 'No CPU build of torch is in reach, so the larger default build follows. TORCH_INDEX can name a source.' >&2
endef

.PHONY: install demo bench test test-core test-ros test-slow lint nodes

install: .venv/.installed

demo: install
	$(BIN)/spatial-memory demo

bench: install
	$(BIN)/python -m benchmarks.home bench $(BENCH_ARGS)

# The ROS tests mostly wait for messages, so the others run beside them at the lowest priority.
test: install
	$(MAKE) --jobs=2 --keep-going --output-sync=target test-core test-ros

test-core: install
	MAKEFLAGS= OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 nice -n 19 $(BIN)/python -m pytest \
		-n 2 --dist loadfile --no-loadscope-reorder $(PYTEST_ARGS)

test-slow: install
	$(MAKE) test PYTEST_ARGS="-m slow $(PYTEST_ARGS)"

test-ros: install
	MAKEFLAGS= test/ros/workspace/enter python -m pytest -p no:cacheprovider test/ros $(PYTEST_ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

nodes: .venv/nodes/.installed
	.venv/nodes/bin/spatial-memory prepare

.venv/.installed: setup.py
	$(PYTHON) -m venv .venv
	$(call install_torch,$(BIN))
	$(BIN)/pip install -e '.[dev]'
	touch $@

# It sees the system's packages and changes none. ROS's messages and a Jetson's torch are built for the system's
# NumPy, so its major version is kept, and so is that torch. It needs ROS's Python, not that of .python-version.
.venv/nodes/.installed: setup.py
	cd / && $(PYTHON) -m venv --system-site-packages '$(CURDIR)/$(@D)'
	$(@D)/bin/pip list --format=freeze | sed -n -e 's/^numpy==1\..*/numpy<2/p' -e '/^torch==/p' > $(@D)/kept.txt
	$(call install_torch,$(@D)/bin)
	$(@D)/bin/pip install $(PIP_FLAGS) --constraint $(@D)/kept.txt .
	touch $@
