# Needs only Python 3, make and git: real QGIS is installed in .dev/env on first use.
PYTHON ?= python3
RUN := scripts/in-env
# Each test process gets one core, so BLAS's own threads would only get in the way.
PYTEST := env OPENBLAS_NUM_THREADS=1 python -m pytest -q -n auto --dist loadfile --max-worker-restart 0

.PHONY: demo test test-3.40 lint zip docs bench cities stress accuracy env peers exactextract

demo: env
	$(RUN) python scripts/demo.py .dev/demo

test: env
	$(RUN) $(PYTEST)

test-3.40: .dev/env-3.40/.ready .dev/airshed
	AIRSHED_ENV="$(CURDIR)/.dev/env-3.40" $(RUN) $(PYTEST)

lint: env .dev/linters/.ready
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) python -m mypy -p airshed.algorithms -p airshed.processing_provider -p airshed.ui -m airshed.plugin
	$(RUN) python scripts/check_imports.py
	.dev/linters/bin/python -m flake8 $(SHIPPED)
	.dev/linters/bin/python -m bandit -q -r $(SHIPPED)

zip:
	$(PYTHON) scripts/make_zip.py

docs: env
	$(RUN) python scripts/tool_reference.py

bench: env
	$(RUN) python benchmarks/run.py $(ONLY)

cities: env
	$(RUN) python benchmarks/real_cities.py $(ONLY)

stress: env
	$(RUN) python benchmarks/stress.py $(ONLY)

accuracy: env
	$(RUN) python benchmarks/accuracy.py
	$(RUN) python benchmarks/accuracy_dates.py
	$(RUN) python benchmarks/accuracy_scenario.py
	$(RUN) python benchmarks/accuracy_policy.py
	$(RUN) python benchmarks/accuracy_periods.py
	$(RUN) python benchmarks/accuracy_samples.py

env: .dev/env/.ready .dev/airshed

peers: .dev/peers/.ready

exactextract: .dev/exactextract/.ready

SHIPPED := __init__.py plugin.py algorithms processing_provider ui

# The link lets the package be imported as airshed, whatever the clone is called.
.dev/airshed:
	mkdir -p .dev
	ln -sfn .. $@

.dev/env/.ready: environment.yml
	$(PYTHON) scripts/create_env.py $< $(@D)
	touch $@

.dev/env-3.40/.ready: environment.yml
	$(PYTHON) scripts/create_env.py $< $(@D) qgis=3.40 python=3.11
	touch $@

.dev/peers/.ready: benchmarks/peers.yml
	$(PYTHON) scripts/create_env.py $< $(@D)
	touch $@

.dev/exactextract/.ready: benchmarks/exactextract.yml
	$(PYTHON) scripts/create_env.py $< $(@D)
	touch $@

# The checks that the QGIS plugin repository runs on an upload.
.dev/linters/.ready: .dev/env/.ready
	.dev/env/bin/python -m venv --clear $(@D)
	$(@D)/bin/python -m pip install -q "bandit==1.9.*" "flake8==7.*" "flake8-qgis==2.1.*"
	touch $@
