# Each target sets up .venv by itself. PYTHON must be 3.11 or newer.
PYTHON ?= $(shell command -v python3.11 || echo python3)
BIN := .venv/bin
PEERS_DIR ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/crewboard/peers
HERMES ?= $(PEERS_DIR)/hermes/bin/hermes
REAL_AGENTS ?= .venv/agents/node_modules
AGENT_PACKAGES := @agentclientprotocol/claude-agent-acp@0.49.0 @agentclientprotocol/codex-acp@2.14.1 \
	@google/gemini-cli@0.72.0 opencode-ai@1.19.5 @qwen-code/qwen-code@0.15.10
INSTALL := $(BIN)/python -m tools.install pip
NEEDS_PYTHON := Crewboard needs Python 3.11 or newer: sudo apt install python3-venv (python3.11-venv on Ubuntu 22.04), or make PYTHON=/path/to/python

# Installing compiles nothing, so each module's first import must keep its bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint docs translations eval real-model real-acp real-agents bench chaos soak

demo: .venv/.installed
	$(BIN)/kanban demo
	@if [ -t 0 ] && [ -t 1 ]; then echo; exec $(BIN)/kanban --board demo dashboard; fi

test: .venv/.installed-dev
	$(BIN)/pytest -n auto --dist worksteal -rfEs

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/.installed
	$(BIN)/python -m tools.option_fields
	$(BIN)/python -m tools.reference
	$(BIN)/python -m tools.api_stub

translations: .venv/.installed
	$(BIN)/python -m tools.translations

.PHONY: freeze wheels installers newest-python
freeze: .venv/.installed-dev
	$(BIN)/python -m tests.store.freeze $(ARGS)
	$(BIN)/pytest -q tests/store/test_releases.py

wheels: .venv/.installed
	$(BIN)/python -m tools.wheels

installers: .venv/.installed-dev
	$(BIN)/pytest --timeout 900 tests/installers.py

# NEWEST is the Python to install for. The versions are the pinned ones, so that only a change here can make it fail.
NEWEST ?= python3.15
newest-python: .venv/.installed-dev
	INSTALL_FOR="$(NEWEST)" UV_CONSTRAINT="$(CURDIR)/constraints.txt" $(BIN)/pytest -q --timeout 900 tests/installers.py -k 'uv_tool and wheel'

# JOBS chooses jobs, and ARGS takes the options of `python -m evals --help`.
eval: .venv/.installed
	$(BIN)/python -m evals $(if $(MODEL),--model "$(MODEL)") $(ARGS) $(JOBS)

real-model: .venv/.installed-dev .venv/.installed-real-model
	$(BIN)/python -m tests.real_model

real-acp: .venv/.installed-dev $(HERMES)
	unshare --map-root-user --net sh -c 'ip link set lo up && exec $(BIN)/python -m tests.real_acp "$(HERMES)"'

# Needs Node 22 on PATH. REAL_AGENTS names a node_modules folder that has the agents already, and AGENTS chooses some.
real-agents: .venv/.installed-dev $(REAL_AGENTS)/.package-lock.json
	REAL_AGENTS="$(REAL_AGENTS)" unshare --map-root-user --net \
		sh -c 'ip link set lo up && exec unshare --map-user=1000 --map-group=1000 $(BIN)/python -m tests.real_agents.landing $(AGENTS)'

.venv/agents/node_modules/.package-lock.json:
	npm install --prefix .venv/agents --ignore-scripts --no-audit --no-fund $(AGENT_PACKAGES)

# `make peers` installs the peers in PEERS_DIR, and `make bench` races those that are there. For both, PEER chooses
# some, and PEER=none measures Crewboard alone. benchmarks/suites/peer.py describes ROWS, QUICK and RESULTS.
PEER ?= hermes paperclip dbos langgraph
PACKAGES_hermes := 'hermes-agent[acp,mcp,web]==0.19.0'
PACKAGES_dbos := dbos==3.9.0
PACKAGES_langgraph := langgraph==1.3.6 langgraph-checkpoint-sqlite==3.2.0

# The second unshare gives up root, as which Paperclip's PostgreSQL will not run.
bench: .venv/.installed-dev
	PEERS_DIR="$(PEERS_DIR)" PEER="$(PEER)" unshare --map-root-user --net \
		sh -c 'ip link set lo up && exec unshare --map-user=nobody $(BIN)/python -m benchmarks peer'

.PHONY: peers
peers: $(PEER:%=$(PEERS_DIR)/%/.installed)

$(PEERS_DIR)/%/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet $(PACKAGES_$*)
	@touch $@

$(PEERS_DIR)/hermes/bin/hermes: | $(PEERS_DIR)/hermes/.installed ;

# Node 24 comes from conda-forge, through micromamba. PostgreSQL is the machine's, as in the tests.
$(PEERS_DIR)/paperclip/.installed:
	micromamba create --yes --quiet --prefix $(@D)/node --channel conda-forge nodejs=24
	PATH="$(@D)/node/bin:$$PATH" npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund paperclipai@2026.916.1
	@touch $@

.PHONY: bench-agents
bench-agents: .venv/.installed-dev $(REAL_AGENTS)
	REAL_AGENTS="$(REAL_AGENTS)" unshare --map-root-user --net sh -c 'ip link set lo up && exec $(BIN)/python -m benchmarks agents'

chaos soak: .venv/.installed-dev
	$(BIN)/python -m tests.endurance.$@ $(ARGS)

.venv/.ready:
	@$(PYTHON) -c 'import sys, venv; sys.exit(sys.version_info < (3, 11))' 2>/dev/null || { echo "$(NEEDS_PYTHON)" >&2; exit 1; }
	test -x $(BIN)/python || $(PYTHON) -m venv --without-pip .venv
	@touch $@

.venv/.installed: pyproject.toml constraints.txt | .venv/.ready
	$(INSTALL) -e .
	@touch $@

.venv/.installed-%: pyproject.toml constraints.txt | .venv/.ready
	$(INSTALL) -e ".[$*]"
	@touch $@ .venv/.installed
