# STACK=old builds and tests the older numeric generation instead.
STACK ?= new
VENV := $(if $(filter old,$(STACK)),.venv-old,.venv)

.PHONY: env test
env: $(VENV)/ready

$(VENV)/ready: dev/make_env.py dev/requirements-$(STACK).txt dev/requirements-tools.txt
	python3 dev/make_env.py $(STACK) $(VENV)
	touch $@

test: env
	$(VENV)/bin/python -m ruff check .
	$(VENV)/bin/python -m mypy
	$(VENV)/bin/python -m pytest
