# Each target installs what it needs into $(VENV). Only Python 3.11 or later is assumed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
SDKS := anthropic openai google-genai ollama botocore boto3

.PHONY: test demo test-live test-on test-lowest lint regen upgrade-schemas fuzz soak bench docs

test: $(VENV)/.test
	$(BIN)/python -m pytest -q

demo: $(VENV)/.demo
	@$(BIN)/python -m examples.local_servers.demo

test-live: $(VENV)/.live
	$(BIN)/python -m pytest -q -rs -m live

# For example: make test-on PYTHON=python3.13
test-on:
	$(MAKE) test VENV=.venv-$(shell $(PYTHON) -c 'import sys; print(sys.implementation.cache_tag)')

# The floors in [project], as exact pins. Those of botocore and google-auth only have to sign; the
# other tests compare requests with the vendors' pinned SDKs, which need newer ones.
test-lowest:
	$(MAKE) .venv-lowest/.test VENV=.venv-lowest
	.venv-lowest/bin/python -m pip install --quiet $$(sed -n '/^dependencies/,/^\[dependency-groups/p' \
		pyproject.toml | grep -oE '[][a-z-]+>=[0-9.]+' \
		| sed 's/>=/==/; s/botocore\(.*\)/& boto3\1/') opentelemetry-sdk
	.venv-lowest/bin/python -m pytest -q tests/auth
	.venv-lowest/bin/python -m pip install --quiet --upgrade google-auth \
		$$(grep -oE 'boto(core|3)==[0-9.]+' pyproject.toml)
	$(MAKE) test VENV=.venv-lowest

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict
	$(BIN)/pyright --pythonpath $(BIN)/python examples
	$(BIN)/lint-imports
	$(BIN)/python -m schemas --check

# To prefer a provider's OpenAPI file to its SDK: make regen OPENAPI=path/to/openapi.yaml
regen: $(VENV)/.regen
	$(BIN)/python -m schemas $(addprefix --openapi ,$(OPENAPI))

# Also needs npm, for one of the model tables.
upgrade-schemas: $(VENV)/.regen
	$(PIP) --upgrade $(SDKS)
	$(BIN)/python -m schemas.pin $(SDKS)
	$(MAKE) regen

fuzz: $(VENV)/.fuzz
	HYPOTHESIS_PROFILE=fuzz $(BIN)/python -m pytest -q -s -m 'hypothesis and not live'
	$(BIN)/python -m tests.fuzz.walk
	$(BIN)/python -m tests.fuzz.atheris_run

soak: $(VENV)/.test
	$(BIN)/python -m tests.soak

# For the choices: make bench ARGS=--help
bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ARGS)

docs: $(VENV)/.docs
	$(BIN)/mkdocs build --strict

$(VENV)/.ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	$(PIP) --editable .
	@touch $@

$(VENV)/.%: $(VENV)/.ready
	$(PIP) --group $*
	@touch $@
