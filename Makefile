VERSION := $(shell cat .python-version)
PYTHON ?= $(VERSION)
EXTRAS ?= fit,serve
ALL_EXTRAS := pipeline,dev
UV := $(or $(shell command -v uv),.uv/bin/uv)
export PATH := $(CURDIR)/.venv/bin:$(PATH)

PYTEST := .venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
# Resemblyzer asks for webrtcvad, which needs a compiler. webrtcvad-wheels is its fork with builds.
INSTALL := echo webrtcvad | "$(UV)" pip install --python .venv --constraint constraints.txt \
	--excludes - webrtcvad-wheels --editable

# PyTorch's own index has the build that suits this machine. Behind a package mirror it may be out
# of reach, and the default index has only one build for each system.
define install-extras
	@test -e .venv || "$(UV)" venv --seed --python "$(PYTHON)" .venv
	@.venv/bin/python -V | grep -qF ' $(VERSION).' || { \
		echo 'error: .venv does not have Python $(VERSION): remove it' >&2; exit 1; }
	@$(INSTALL) '.[$(1)]' --torch-backend auto || { \
		echo "Trying again without PyTorch's own index"; $(INSTALL) '.[$(1)]'; }
endef

.PHONY: voice install setup lint test quick regression bench

voice: setup
	@test -e .git || .venv/bin/dvc config --local core.no_scm true
	.venv/bin/dvc repro

install: | $(filter .uv/bin/uv,$(UV))
	$(call install-extras,$(EXTRAS))

setup: .venv/installed
	@.venv/bin/python -m voiceloop.pipeline.blank_lock

.venv/installed: .python-version pyproject.toml constraints.txt | $(filter .uv/bin/uv,$(UV))
	$(call install-extras,$(ALL_EXTRAS))
	touch $@

.uv/bin/uv:
	@python3 -m pip install --quiet --target .uv --constraint constraints.txt uv || { \
		echo 'error: this needs uv, or a python3 with pip: see https://docs.astral.sh/uv/' >&2; exit 1; }

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

test: lint
	$(PYTEST) $(ARGS)

quick: setup
	$(PYTEST) -m 'not slow' $(ARGS)

regression: setup
	.venv/bin/python -m benchmarks.regression $(ARGS)

bench: setup
	.venv/bin/python -m benchmarks.speed $(ARGS)
