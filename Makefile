# Every task. Each sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
CORPUS ?= $(IRISKIT_CORPUS)

.PHONY: demo test lint format bench bench-loader bench-tuning wheel-check model ablation example clean

demo: .venv/.installed  ## Render eyes, segment them and score the result, without torch
	rm -rf demo
	$(BIN)/iriskit render --out demo/eyes --count 8
	$(BIN)/iriskit segment demo/eyes/images --out demo/results --overlays
	$(BIN)/iriskit evaluate demo/eyes --split all
	@echo "Open the pictures in demo/results/overlays."

test: lint wheel-check  ## Every check
	$(BIN)/pytest -q

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

wheel-check: .venv/.dev  ## Build the wheel, and use it in a new environment outside the checkout
	$(BIN)/python tests/check_wheel.py

bench: .venv/.dev  ## Speed beside the yardstick; run it on a quiet machine
	$(BIN)/python benchmarks/segment.py

bench-loader: .venv/.dev  ## Training with the data loader, against batches held in memory
	$(BIN)/python benchmarks/loader.py $(CORPUS)

bench-tuning: .venv/.dev  ## Tune the ablation's base, which has not seen mmu1, to 50 of its images
	$(BIN)/python benchmarks/fine_tuning.py $(CORPUS) runs/ablation/base mmu1

model: .venv/.dev  ## Train the default model again
	$(BIN)/iriskit train $(CORPUS) --out runs/first --share africa=1.3 --share interval=1.3 \
		--share iitd=1.15 --share mmu1=0.7 --share openeds=0.3 --share visible=0.3
	$(BIN)/iriskit train $(CORPUS) --out runs/default --from runs/first --steps 560 \
		--ellipse-weight 0.1 --share africa=1.1 --share interval=2.5 --share iitd=1.2 \
		--share openeds=0.25 --share visible=0.35

ablation: .venv/.dev  ## The experiments of the two-headed paper
	$(BIN)/iriskit ablate $(CORPUS) --out runs/ablation --leave-out mmu1 --hold-out openeds:1

example: .venv/.installed  ## The README's picture
	$(BIN)/python docs/example.py

clean:
	rm -rf .venv build demo dist

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -e .
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@
