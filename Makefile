PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
PIP_INSTALL := $(BIN)/uv pip install --quiet --system-certs \
	--python $(BIN)/python --constraint constraints.txt
# The tests import a small part of their libraries, so Python compiles just that, once.
unexport PYTHONDONTWRITEBYTECODE
VARIANT ?= cuda
IMAGE ?= aphasia-$(VARIANT).sif

.PHONY: install kaldi demo test test-slow lint cluster image bench check-gpu

install: .venv/installed

kaldi: .kaldi/installed

demo: install
	$(BIN)/aphasia extract examples/corpus --out out/features
	$(BIN)/aphasia train-severity out/features --out out/severity
	$(BIN)/aphasia assess examples/new_person.opus --model out/severity/model --out out/assessment

test: .venv/installed-dev kaldi
	$(BIN)/pytest --numprocesses 2 --dist loadfile -m "not slow"

test-slow: .venv/installed-dev kaldi
	$(BIN)/pytest -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

cluster: install
	$(BIN)/python cluster/local.py

image: $(BIN)/uv
	rm -f dist/*.whl
	$(BIN)/uv build --quiet --system-certs --python $(BIN)/python
	apptainer build --build-arg VARIANT=$(VARIANT) $(IMAGE_OPTIONS) $(IMAGE) containers/aphasia.def

bench: .venv/installed-dev
	$(BIN)/python benchmarks/start_up.py
	$(BIN)/python benchmarks/commands.py $(BENCH)

check-gpu: install
	$(BIN)/python benchmarks/gpu_cluster.py

$(BIN)/uv: .python-version
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet --constraint constraints.txt uv

.venv/installed: $(BIN)/uv pyproject.toml constraints.txt
	$(PIP_INSTALL) --compile-bytecode --editable '.[cantonese,clinical,cluster,kaldi,train]'
	$(BIN)/python cluster/install_spacy_model.py
	touch $@

.venv/installed-dev: $(BIN)/uv pyproject.toml constraints.txt
	$(PIP_INSTALL) --editable '.[dev]'
	$(BIN)/python cluster/install_spacy_model.py
	touch .venv/installed $@

.kaldi/installed: | install
	$(BIN)/python cluster/install_kaldi.py .kaldi
	touch $@
