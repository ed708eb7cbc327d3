# Needs only Python 3.10 or newer, git and make. Whatever else a target needs is installed into .tools/.

PYTHON ?= python3
TOOLS := .tools
VENV := $(TOOLS)/venv
LINTERS := $(TOOLS)/linters/bin
PIP := $(VENV)/bin/python -m pip install --quiet --disable-pip-version-check
CONDA := $(VENV)/bin/python scripts/conda.py
LUA := $(wildcard lua plugin build.lua)

RUNTIME := $(VENV)/runtime.stamp
DEV := $(VENV)/dev.stamp
BENCH := $(VENV)/bench.stamp
WHEELS := $(TOOLS)/wheels/stamp
NVIM := $(TOOLS)/bin/nvim

# Not the venv's bin: agents launched from `make run` inherit this PATH, and must find the user's Python.
export PATH := $(CURDIR)/$(TOOLS)/bin:$(PATH)

.PHONY: demo run test test-agents test-plugins test-versions bench screenshots lint format

demo: $(RUNTIME) $(NVIM)
	@$(VENV)/bin/loom-nvim demo

run: $(RUNTIME) $(NVIM)
	@$(VENV)/bin/loom-nvim

test: $(DEV) $(WHEELS) $(NVIM)
	$(VENV)/bin/pytest -n 2 --timeout 120 --ignore tests/agents --ignore tests/plugins $(ARGS)

test-agents: $(DEV) $(NVIM) $(TOOLS)/bin/node
	$(VENV)/bin/python -m tests.agents $(ARGS)

# PLUGINS names a folder that holds snacks.nvim, telescope.nvim and the rest. Any that it lacks are cloned.
test-plugins: $(DEV) $(NVIM) $(TOOLS)/bin/fzf
	$(VENV)/bin/python -m tests.plugins.hosts
	$(VENV)/bin/pytest -n 2 --timeout 120 tests/plugins $(ARGS)

# Each conda prefix stands in for .tools/: it already has a bin/nvim, and gets a venv of its own.
test-versions: $(RUNTIME)
	$(CONDA) $(TOOLS)/oldest python=3.10 nvim=0.11
	$(MAKE) test TOOLS=$(TOOLS)/oldest PYTHON=$(TOOLS)/oldest/bin/python
	$(CONDA) $(TOOLS)/newest python=3.15 nvim=0.12
	$(MAKE) test TOOLS=$(TOOLS)/newest PYTHON=$(TOOLS)/newest/bin/python

bench: $(BENCH) $(NVIM)
	@$(VENV)/bin/python -m tests.bench $(ARGS)

# Needs the font DejaVu Sans Mono.
screenshots: $(DEV) $(NVIM)
	$(VENV)/bin/python -m tests.screenshots

lint: $(DEV) $(NVIM) $(LINTERS)
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy --strict rplugin/python3/loom scripts
	$(LINTERS)/stylua --check $(LUA)
	$(LINTERS)/selene $(LUA)
	VIMRUNTIME="$$(NVIM_LOG_FILE=/dev/null $(NVIM) --clean --headless -c 'lua io.write(vim.env.VIMRUNTIME)' -c q)" \
	  $(LINTERS)/lua-language-server --check . --logpath $(abspath $(TOOLS))/luals --metapath $(abspath $(TOOLS))/luals/meta

format: $(DEV) $(LINTERS)
	$(VENV)/bin/ruff check --fix-only
	$(VENV)/bin/ruff format
	$(LINTERS)/stylua $(LUA)

# Before Python 3.12 a venv comes with setuptools, whose .pth file slows every start of the interpreter.
$(RUNTIME): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) --editable '.[conda]'
	rm -f $(VENV)/lib/*/site-packages/distutils-precedence.pth
	touch $@

$(DEV): $(RUNTIME)
	$(PIP) --editable '.[dev]'
	touch $@

# The tests of the installer and of the package take these for an index, and so need no network.
$(WHEELS): $(RUNTIME)
	$(VENV)/bin/python -m pip download --quiet --disable-pip-version-check --dest $(@D) . hatchling
	touch $@

$(BENCH): $(RUNTIME)
	$(PIP) --editable '.[bench]'
	touch $@

$(NVIM): | $(RUNTIME)
	@mkdir -p $(@D) && rm -f $@
	@if nvim --version 2>/dev/null | grep -qE '^NVIM v(0\.(1[1-9]|[2-9][0-9])|[1-9])'; \
	then ln -s "$$(command -v nvim)" $@; \
	else $(CONDA) $(TOOLS)/nvim 'nvim>=0.11' && ln -s ../nvim/bin/nvim $@; fi

$(TOOLS)/bin/node: | $(RUNTIME)
	@mkdir -p $(@D) && rm -f $@ $(@D)/npm
	@if command -v npm >/dev/null && node --version | grep -qE '^v[2-9][0-9]'; \
	then ln -s "$$(command -v node)" $@; \
	else $(CONDA) $(TOOLS)/node 'nodejs>=20' && ln -s ../node/bin/node ../node/bin/npm $(@D); fi

$(TOOLS)/bin/fzf: | $(RUNTIME)
	@mkdir -p $(@D) && rm -f $@
	$(CONDA) $(TOOLS)/fzf 'fzf>=0.71' && ln -s ../fzf/bin/fzf $@

$(LINTERS): | $(RUNTIME)
	$(CONDA) $(@D) stylua selene lua-language-server
