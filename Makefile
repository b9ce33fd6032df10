PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
DEMO_READY := .venv/.demo-installed
CORPUS ?= ../shared/corpus
SPLIT ?= tune
RELEASED ?= ../released
BROKEN ?= $(HOME)/.cache/whyred-broken

.PHONY: demo test lint index snapshots score floors broken fit bench model lock clean

demo: $(DEMO_READY)  ## Replay a failed run through the real server and show what it posts
	$(BIN)/whyred demo

test: $(READY)  ## Run the tests
	$(BIN)/pytest -n auto

lint: $(READY)  ## Style, types and import layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

index: $(READY)  ## Write the index of the tools' folders again, after a change to one
	$(BIN)/python -m scripts.make_index

score: $(READY)  ## Accuracy on the labelled logs; SPLIT=check is for milestones only
	$(BIN)/python -m benchmarks.accuracy $(CORPUS) --split $(SPLIT)

snapshots: $(READY)  ## Record what is found in each fixture; read the diff before you commit it
	$(BIN)/python -m tests.formats.snapshots

floors: $(READY)  ## Fail if accuracy on `tune` fell below benchmarks/floors.toml
	$(BIN)/python -m benchmarks.accuracy $(CORPUS) --floors
	$(BIN)/python -m benchmarks.transient $(CORPUS)

broken: $(READY)  ## Break real packages, and hold the diagnoses to their targets; needs Debian, Node.js, cargo and Go
	$(BIN)/python -m benchmarks.broken make $(BROKEN)
	$(BIN)/python -m benchmarks.broken upgrades $(BROKEN)
	$(BIN)/python -m benchmarks.broken score $(BROKEN) --aside --commands

fit: $(READY)  ## Fit the ranking's weights again; fails if a feature wins in under three projects
	$(BIN)/python -m benchmarks.fit_weights $(CORPUS) --write

bench: $(READY)  ## Speed, memory and the long fault run; wants an idle machine, and the release in RELEASED
	@status=0; \
	$(BIN)/python -m benchmarks.diagnose $(CORPUS) || status=1; \
	$(BIN)/python -m benchmarks.secrets $(CORPUS) || status=1; \
	$(BIN)/python -m benchmarks.junit || status=1; \
	$(BIN)/python -m benchmarks.server || status=1; \
	$(BIN)/python -m benchmarks.faults || status=1; \
	$(BIN)/python -m benchmarks.action || status=1; \
	$(BIN)/python -m benchmarks.diffs $(RELEASED) || status=1; \
	exit $$status

model: $(READY)  ## Ask a real, tiny model about the labelled logs; needs llama-server (llama.cpp)
	scripts/with-model $(BIN)/python -m benchmarks.explain $(CORPUS) --logs 20

lock:  ## Write the lock files again from pyproject.toml (needs uv)
	$(LOCK) pyproject.toml --extra explain -o requirements.lock
	$(LOCK) pyproject.toml --extra explain --group dev -c requirements.lock -o requirements-dev.lock
	$(LOCK) pyproject.toml --group editable -c requirements-dev.lock $(NO_MODELS) $(NO_POSTGRES) -o requirements-demo.lock
	$(LOCK) --group action -c requirements.lock $(NO_MODELS) -o requirements-action.lock
	echo openai | $(LOCK) - -c requirements.lock -o requirements-explain.lock
LOCK := uv pip compile -q --universal --python-version 3.11 --generate-hashes --no-header --no-annotate
# githubkit depends on its generated models, which are large and which only a test imports.
# requirements.lock keeps them, because the Dockerfile runs `pip check`.
NO_MODELS := --no-emit-package githubkit-schemas-2026-03-10
NO_POSTGRES := --no-emit-package psycopg --no-emit-package psycopg-binary

clean:
	rm -rf .venv dist .*_cache .hypothesis

define install
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "whyred needs Python 3.11 or later: make PYTHON=python3.11")'
	[ -x $(BIN)/pip ] || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --no-compile --require-hashes -r $<
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
endef

$(DEMO_READY): requirements-demo.lock
	$(install)
	touch $@

# The tests start Python often. pip would compile on one core, and all of githubkit's models too.
$(READY): requirements-dev.lock
	$(install)
	$(BIN)/pip check
	$(BIN)/python -m compileall -qq -j0 -x 'githubkit_schemas/v|/openai/' bot .venv/lib || true
	touch $(DEMO_READY) $@
