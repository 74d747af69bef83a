# Each target sets up what it needs. Only Python 3.11 or later has to be there.
PYTHON ?= python3
# Flags for the command that a target runs: make serve ARGS="--port 9000"
ARGS ?=
# An optional dependency group to serve with: make serve EXTRA=cuda
EXTRA ?=
# The English to German bundle that check-ray serves. The default is exported when missing.
BUNDLE ?= build/t5-small

# Two environments, so that the one that serves never holds torch.
SERVE_VENV := .venv
DEV_VENV := .venv-dev
FLOORS_VENV := .venv-floors
KERNEL_SOURCES := $(wildcard service/crossgaze/engine/kernels/*.[ch])
# An install compiles the kernels, so it is done again when they change.
BUILD_INPUTS := pyproject.toml hatch_build.py $(KERNEL_SOURCES)

.PHONY: help serve serve-ray test bench check-floors check-image check-ray

help:
	@echo "make serve        start the service (ARGS= passes flags, EXTRA=cuda adds NVIDIA's libraries)"
	@echo "make serve-ray    start it as autoscaled Ray Serve replicas (takes ARGS= and EXTRA= too)"
	@echo "make test         run the linters, the type checker and the tests (ARGS= goes to pytest)"
	@echo "make bench        measure speed beside CTranslate2 (ARGS='--input FILE --reference FILE')"
	@echo "make check-floors translate with the lowest declared version of each dependency"
	@echo "make check-image  build the CPU image and translate through it"
	@echo "make check-ray    run two Ray Serve replicas with only loopback, and kill one (Linux)"

serve: $(SERVE_VENV)/installed$(if $(EXTRA),-$(EXTRA))
	$(SERVE_VENV)/bin/crossgaze serve $(ARGS)

serve-ray: $(SERVE_VENV)/installed-ray $(if $(EXTRA),$(SERVE_VENV)/installed-$(EXTRA))
	$(SERVE_VENV)/bin/python deploy/ray_serve.py $(ARGS)

test: $(DEV_VENV)/installed-dev
	$(DEV_VENV)/bin/ruff check .
	$(DEV_VENV)/bin/ruff format --check .
	$(DEV_VENV)/bin/clang-format --dry-run --Werror $(KERNEL_SOURCES) tests/cuda/null_device/*.[ch]
	$(DEV_VENV)/bin/mypy
	$(DEV_VENV)/bin/lint-imports
	$(DEV_VENV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# With --device cuda, ONNX Runtime needs CUDA 13's libraries and CTranslate2 those of CUDA 12.
bench: $(DEV_VENV)/installed-bench$(if $(findstring cuda,$(ARGS)),-cuda)
	$(DEV_VENV)/bin/python -m benchmarks.speed $(ARGS)

# pip cannot resolve to the lowest versions, so uv installs these.
check-floors:
	$(PYTHON) -m venv --clear $(FLOORS_VENV)
	$(FLOORS_VENV)/bin/python -m pip install uv httpx packaging
	$(FLOORS_VENV)/bin/uv pip install --python $(FLOORS_VENV) --resolution lowest-direct .
	$(FLOORS_VENV)/bin/python -u -m tests.deploy.check_floors

check-image:
	deploy/check-image.sh $(ARGS)

# In namespaces of its own, so that Ray reaches no network and none of its processes is left.
check-ray: $(DEV_VENV)/installed-check-ray | $(BUNDLE)
	unshare --map-root-user --net --pid --kill-child --mount-proc sh -c \
		'PATH="$$PATH:/usr/sbin:/sbin" ip link set lo up && "$$@"' sh \
		$(DEV_VENV)/bin/python -u -m tests.deploy.check_ray $(BUNDLE)

build/t5-small: | $(DEV_VENV)/installed-check-ray
	$(DEV_VENV)/bin/crossgaze export google-t5/t5-small --output $@ --precision int8

# The stamp files below are written last, so an interrupted set-up is done again.
$(SERVE_VENV)/created $(DEV_VENV)/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { \
		echo "Crossgaze needs Python 3.11 or later, but '$(PYTHON)' is" \
			"$$($(PYTHON) -V >/dev/null 2>&1 && $(PYTHON) -V 2>&1 || echo missing)." \
			"Name another: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	@$(PYTHON) -c 'import ensurepip, venv' 2>/dev/null || { \
		echo "'$(PYTHON)' cannot create virtual environments." \
			"On Debian and Ubuntu, install the python3-venv package." >&2; exit 1; }
	$(PYTHON) -m venv $(@D)
	@touch $@

$(SERVE_VENV)/installed: $(BUILD_INPUTS) $(SERVE_VENV)/created
	$(@D)/bin/python -m pip install --editable .
	@touch $@

$(SERVE_VENV)/installed-%: $(BUILD_INPUTS) $(SERVE_VENV)/created
	$(@D)/bin/python -m pip install --editable '.[$*]'
	@touch $@

$(DEV_VENV)/installed-%: $(BUILD_INPUTS) $(DEV_VENV)/created
	$(@D)/bin/python -m pip install --editable '.[$*]'
	@touch $@
