PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed
CORPUS ?= ../shared/corpus
SPLIT ?= tune

.PHONY: demo test lint score floors fit bench lock clean

demo: $(READY)  ## Replay a failed run through the real server and show what it posts
	$(BIN)/whyred demo

test: $(READY)  ## Run the tests
	$(BIN)/pytest -n auto

lint: $(READY)  ## Style, types and import layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

score: $(READY)  ## Accuracy on the labelled logs; SPLIT=check is for milestones only
	$(BIN)/python -m benchmarks.accuracy $(CORPUS) --split $(SPLIT)

floors: $(READY)  ## Fail if accuracy on `tune` fell below benchmarks/floors.toml
	$(BIN)/python -m benchmarks.accuracy $(CORPUS) --floors

fit: $(READY)  ## Fit the ranking's weights on `tune` again
	$(BIN)/python -m benchmarks.fit_weights $(CORPUS) --write

bench: $(READY)  ## Speed, memory and the long fault run; wants an idle machine
	@status=0; \
	$(BIN)/python -m benchmarks.diagnose $(CORPUS) || status=1; \
	$(BIN)/python -m benchmarks.server || status=1; \
	$(BIN)/python -m benchmarks.faults || status=1; \
	exit $$status

lock:  ## Write the lock files again from pyproject.toml (needs uv)
	uv pip compile -q pyproject.toml $(LOCK_FLAGS) -o requirements.lock
	uv pip compile -q pyproject.toml $(LOCK_FLAGS) --group dev -c requirements.lock -o requirements-dev.lock
LOCK_FLAGS := --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

clean:
	rm -rf .venv dist .*_cache .hypothesis

$(READY): requirements-dev.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "whyred needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --require-hashes -r requirements-dev.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	$(BIN)/pip check
	$(BIN)/python -m compileall -q bot
	touch $@
