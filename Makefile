# Each target sets up what it needs. Only Python 3.11 or later has to be there.
PYTHON ?= python3
# Flags for the command that a target runs: make serve ARGS="--port 9000"
ARGS ?=
# An optional dependency group to serve with: make serve EXTRA=cuda
EXTRA ?=
# The English to German bundle that check-ray serves. The default is exported when missing.
BUNDLE ?= build/t5-small
# The Python for the Weblate that check-clients installs, which needs 3.12 or later.
WEBLATE_PYTHON ?= $(PYTHON)
# The Python for the engine that bench-bergamot runs, whose wheel is for 3.10 alone.
BERGAMOT_PYTHON ?= python3.10

# Two environments, so that the one that serves never holds torch.
SERVE_VENV := .venv
DEV_VENV := .venv-dev
FLOORS_VENV := .venv-floors
WEBLATE_VENV := .venv-weblate
MARIAN_VENV := .venv-marian
BERGAMOT := build/bergamot
NODE_CLIENT := build/deepl-node
KERNEL_SOURCES := $(wildcard service/crossgaze/engine/kernels/*/*.[ch])
# An install compiles the kernels, so it is done again when they change.
BUILD_INPUTS := pyproject.toml service/crossgaze/version.py hatch_build.py $(KERNEL_SOURCES)
# Runs a command in namespaces of its own: it reaches no network, and none of its processes is left.
ONLY_LOOPBACK := unshare --map-root-user --net --pid --kill-child --mount-proc sh -c \
	'PATH="$$PATH:/usr/sbin:/sbin" ip link set lo up && "$$@"' sh

.PHONY: help serve serve-ray test test-quick bench bench-bergamot
.PHONY: check-floors check-image check-ray check-clients check-marian

help:
	@echo "make serve        start the service (ARGS= passes flags, EXTRA=cuda adds NVIDIA's libraries)"
	@echo "make serve-ray    start it as autoscaled Ray Serve replicas (takes ARGS= and EXTRA= too)"
	@echo "make test         run the linters, the type checker and the tests (ARGS= goes to pytest)"
	@echo "make test-quick   run ruff and the tests that need no model, in under two minutes"
	@echo "make bench        measure speed beside CTranslate2 (ARGS='--input FILE --reference FILE')"
	@echo "make bench-bergamot  the same beside Bergamot (ARGS='--english FILE --portuguese FILE'; Linux)"
	@echo "make check-floors translate with the lowest declared version of each dependency"
	@echo "make check-image  build the CPU image and translate through it"
	@echo "make check-ray    run two Ray Serve replicas with only loopback, and kill one (Linux)"
	@echo "make check-clients drive deepl-node and Weblate against the service, with only loopback (Linux)"
	@echo "make check-marian compare Firefox's models with Marian, whose wheel has 600 MB (Linux)"

serve: $(SERVE_VENV)/installed$(if $(EXTRA),-$(EXTRA))
	$(SERVE_VENV)/bin/crossgaze serve $(ARGS)

serve-ray: $(SERVE_VENV)/installed-ray $(if $(EXTRA),$(SERVE_VENV)/installed-$(EXTRA))
	$(SERVE_VENV)/bin/python deploy/ray_serve.py $(ARGS)

test: $(DEV_VENV)/installed-dev
	$(DEV_VENV)/bin/ruff check .
	$(DEV_VENV)/bin/ruff format --check .
	$(DEV_VENV)/bin/clang-format --dry-run --Werror $(KERNEL_SOURCES) benchmarks/speed/*.c tests/cuda/null_device/*.[ch]
	$(DEV_VENV)/bin/mypy
	$(DEV_VENV)/bin/lint-imports
	$(DEV_VENV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

test-quick: $(DEV_VENV)/installed-dev
	$(DEV_VENV)/bin/ruff check .
	$(DEV_VENV)/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile -m "not slow" \
		tests/base tests/service $(ARGS)

# With --device cuda, ONNX Runtime needs CUDA 13's libraries and CTranslate2 those of CUDA 12.
bench: $(DEV_VENV)/installed-bench$(if $(findstring cuda,$(ARGS)),-cuda)
	$(DEV_VENV)/bin/python -m benchmarks.speed $(ARGS)

bench-bergamot: $(BERGAMOT)/unpacked $(DEV_VENV)/installed-dev
	$(DEV_VENV)/bin/python -m tests.support.real_firefox
	$(ONLY_LOOPBACK) $(DEV_VENV)/bin/python -u -m benchmarks.speed.bergamot \
		--python $(BERGAMOT_PYTHON) --extension $(BERGAMOT) $(ARGS)

# pip cannot resolve to the lowest versions, so uv installs these.
check-floors:
	$(PYTHON) -m venv --clear $(FLOORS_VENV)
	$(FLOORS_VENV)/bin/python -m pip install uv httpx packaging
	$(FLOORS_VENV)/bin/uv pip install --python $(FLOORS_VENV) --resolution lowest-direct .
	$(FLOORS_VENV)/bin/python -u -m tests.deploy.check_floors

check-image:
	deploy/check-image.sh $(ARGS)

check-ray: $(DEV_VENV)/installed-check-ray | $(BUNDLE)
	$(ONLY_LOOPBACK) $(DEV_VENV)/bin/python -u -m tests.deploy.check_ray $(BUNDLE)

# Needs Node 20 or later with npm, and these Debian packages, mostly to build Weblate's borgbackup:
# build-essential git iproute2 libacl1-dev liblz4-dev libssl-dev libxxhash-dev libzstd-dev
# pkg-config python3-dev. To check newer clients, delete their two folders.
check-clients: $(WEBLATE_VENV)/installed $(NODE_CLIENT)/installed $(DEV_VENV)/installed-dev
	$(DEV_VENV)/bin/crossgaze pull --model google-t5/t5-small
	$(ONLY_LOOPBACK) $(DEV_VENV)/bin/python -u -m tests.clients.check_clients \
		--node-modules $(NODE_CLIENT)/node_modules --weblate-python $(WEBLATE_VENV)/bin/python

check-marian: $(MARIAN_VENV)/installed $(DEV_VENV)/installed-dev
	$(DEV_VENV)/bin/python -m tests.support.real_firefox
	$(ONLY_LOOPBACK) $(DEV_VENV)/bin/python -u -m tests.marian.check_marian \
		--marian-python $(MARIAN_VENV)/bin/python $(ARGS)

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

$(WEBLATE_VENV)/installed:
	@$(WEBLATE_PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 12))' || { \
		echo "Weblate needs Python 3.12 or later." \
			"Name one: make check-clients WEBLATE_PYTHON=python3.13" >&2; exit 1; }
	$(WEBLATE_PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install 'weblate[postgres]>=2026.10'
	@touch $@

$(MARIAN_VENV)/installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/python -m pip install --no-deps pymarian==1.12.42
	@touch $@

# Only the wheel's extension is kept, since the package around it reaches for the network.
$(BERGAMOT)/unpacked:
	$(BERGAMOT_PYTHON) -m pip download --no-deps --only-binary=:all: --dest $(@D)/wheel bergamot==0.4.5
	$(BERGAMOT_PYTHON) -m zipfile --extract $(@D)/wheel/*.whl $(@D)/wheel
	mv $(@D)/wheel/bergamot/_bergamot*.so $(@D)
	rm -r $(@D)/wheel
	@touch $@

$(NODE_CLIENT)/installed:
	npm install --prefix $(@D) --no-package-lock --no-audit --ignore-scripts deepl-node@latest
	@touch $@
