PYTHON ?= python3
DATA = examples/corpus
ARGS =
MODELS = transformer cnn
TEXT =

BIN := .venv/bin
READY := .venv/.ready

# Recipes read DATA from the environment, so spaces, quotes and dollars in a path need no escaping.
override DATA := $(value DATA)
export DATA TEXT

.PHONY: setup quickstart base test bench gpu-check

setup: $(READY)

$(READY): pyproject.toml constraints.txt
	@rm -f $@
	"$(PYTHON)" scripts/set_up.py
	@touch $@

quickstart: setup
	$(BIN)/hf-relx train --data "$$DATA" --output_dir runs/quickstart --overwrite
	$(BIN)/python examples/quickstart.py runs/quickstart "$$DATA"

# REDOCRED names a folder with Re-DocRED's files. Without it they are downloaded. DOCRED names a file to read in place
# of its training file. TEXT names a corpus that the transformer base labels for the cnn base.
base: setup
	$(BIN)/python scripts/base_corpus.py runs/base/corpus $${REDOCRED:+--source "$$REDOCRED"} $${DOCRED:+--train "$$DOCRED"}
	for model in $(MODELS); do \
		if [ $$model = cnn ] && [ -n "$$TEXT" ]; then \
			$(BIN)/hf-relx export runs/base/transformer --output runs/base/teacher --int8 --overwrite || exit; \
			set -- --teacher runs/base/teacher --unlabelled "$$TEXT" --num_train_epochs 3; \
		else set --; fi; \
		$(BIN)/hf-relx train recipes/base-$$model.yaml "$$@" $(ARGS) || exit; \
	done

test: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 $(ARGS)

bench: setup
	$(BIN)/python -m benchmarks $(ARGS)

gpu-check: setup
	$(BIN)/python -m benchmarks.gpu_check
