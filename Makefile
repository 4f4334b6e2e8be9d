# Every task. Each sets up what it needs in .venv.
PYTHON ?= python3
BIN := .venv/bin
THEIRS := .venv/open-iris
OLDEST := .venv/oldest
BIDS := .venv/bids-validator
PUPIL := .venv/pupil-detectors
PYE3D := .venv/pye3d
CORPUS ?= $(IRISKIT_CORPUS)
# For the scripts that import ONNX Runtime before iriskit does.
export ORT_DISABLE_TELEMETRY := 1

.PHONY: demo test test-oldest lint format bench bench-loader bench-tuning bench-robustness wheel-check \
	bench-gaze bench-torsion bench-sights bench-workloads bench-jitter bench-thumbnails damage-check \
	bench-review bench-review-loop \
	bench-reflex bids-check bench-identity bench-duplicates bench-videos bench-recordings calibration \
	bench-matching open-iris-check models detectors encoders ablation example clean

demo: .venv/.installed  ## Render eyes, segment them and score the result, without torch
	rm -rf demo
	$(BIN)/iriskit render --out demo/eyes --count 8
	$(BIN)/iriskit segment demo/eyes/images --out demo/results --overlays
	$(BIN)/iriskit evaluate demo/eyes --split all
	@echo "Open demo/results/report.html, and the pictures in demo/results/overlays."

test: lint wheel-check  ## Every check
	$(BIN)/pytest -q

# Old releases use names that their own, newer dependencies have since deprecated.
test-oldest: $(OLDEST)/.installed  ## The tests that need no torch, on each dependency's lower bound
	$(OLDEST)/bin/pytest -q --ignore tests/training -W ignore::DeprecationWarning

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	DENO_NO_UPDATE_CHECK=1 $(BIN)/deno lint

format: .venv/.dev
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

wheel-check: .venv/.dev  ## Build the wheel, and use it in a new environment outside the checkout
	$(BIN)/python tests/check_wheel.py

bench: .venv/.dev  ## Speed beside the yardstick; run it on a quiet machine
	$(BIN)/python -m compileall -q src  # as pip does on installing
	$(BIN)/python benchmarks/speed.py

bench-workloads: .venv/.dev $(PUPIL)/.installed  ## Big folders, Dask, and video beside pupil-detectors
	$(BIN)/python -m compileall -q src
	$(BIN)/python benchmarks/workloads.py $(PUPIL)/bin/python

bench-gaze: .venv/.dev $(PYE3D)/.installed  ## Rendered gaze beside pye3d; with CORPUS, headsets too
	$(BIN)/python benchmarks/gaze.py $(PYE3D)/bin/python $(addprefix --corpus ,$(CORPUS))

bench-torsion: .venv/.dev  ## Eyes that turn by known angles
	$(BIN)/python benchmarks/torsion.py $(CORPUS)

bench-jitter: .venv/.dev  ## Real images that slide across a video
	$(BIN)/python benchmarks/jitter.py $(CORPUS)

bench-thumbnails: .venv/.dev  ## Try to identify people from the report's thumbnails
	$(BIN)/python benchmarks/thumbnails.py $(CORPUS)

damage-check: .venv/.dev  ## 10,000 damaged images, and 1,000 of each other kind of file
	$(BIN)/python tests/check_damage.py 10000

bench-sights: .venv/.dev  ## Missing parts, wide pupils, shut eyes, sides and faces
	$(BIN)/python benchmarks/sights.py $(CORPUS)

bench-robustness: .venv/.dev  ## Unlabelled eyes, reframed; and PICTURES, a folder without eyes
	$(BIN)/python benchmarks/robustness.py $(CORPUS) $(addprefix --pictures ,$(PICTURES))

bench-matching: .venv/.installed $(THEIRS)/.installed  ## Matching, beside open-iris's matcher
	$(BIN)/python benchmarks/matching.py $(THEIRS)/bin/python

bench-identity: .venv/.dev  ## Strangers who share a fault, both eyes, and the quality gate
	$(BIN)/python benchmarks/strangers.py $(CORPUS)
	$(BIN)/python benchmarks/both_eyes.py $(CORPUS)
	$(BIN)/python benchmarks/quality.py $(CORPUS)

bench-duplicates: .venv/.dev  ## Find the duplicates among 100,000 templates
	$(BIN)/python benchmarks/duplicates.py

bench-videos: .venv/.dev  ## Track real recordings
	$(BIN)/python benchmarks/real_videos.py $(CORPUS)/videos

bench-recordings: .venv/.dev  ## Millimetres and blinks on real recordings, and an hour of video
	$(BIN)/python benchmarks/recordings.py $(CORPUS)/videos

bench-reflex: .venv/.dev  ## A known light reflex, warped into real eyes
	$(BIN)/python benchmarks/reflex.py $(CORPUS)

bench-review: .venv/.dev  ## The review app in Chromium: its start, its steps, and a kill
	$(BIN)/python benchmarks/review.py

bench-review-loop: .venv/.dev  ## Correct the least sure results, and train on them
	$(BIN)/python benchmarks/review_loop.py $(CORPUS)

bids-check: .venv/.dev $(BIDS)/.installed  ## What `analyze --bids` writes, against the official validator
	$(BIN)/python tests/check_bids.py $(BIDS)/bin/bids-validator-deno

open-iris-check: $(THEIRS)/.installed  ## The adapter, against the open-iris package
	$(THEIRS)/bin/python tests/check_open_iris.py

bench-loader: .venv/.dev  ## Training with the data loader, against batches held in memory
	$(BIN)/python benchmarks/loader.py $(CORPUS)

bench-tuning: .venv/.dev  ## Tune the ablation's base, which has not seen mmu1, to 50 of its images
	$(BIN)/python benchmarks/fine_tuning.py $(CORPUS) runs/ablation/base mmu1

# The networks need a GPU. Each command is skipped once its model is there.
TRAIN = $(BIN)/iriskit train --device cuda --out $(@D)
shares = $(addprefix --share ,$(1))
LABELLED = africa=1.3 interval=1.5 openeds=0.4 visible=0.5
RENDERED = $(call shares,synthetic=0 rendered-eyes=1 no-eye=0.17 rendered-faces=0.3)
TAUGHT = --teacher runs/teacher $(call shares,africa=1.4 interval=2 iitd=1.8 mmu1=0.8 openeds=0.25 \
	visible=0.35 lamp=0.9 mmu2=0.35 portraits=1.7 ubiris=0.35 upol=0.25 pink=0.6 shut=0.6 open=0.5 \
	things=1.3 rendered-eyes=1.3 no-eye=0.5 rendered-faces=1.7)

models: $(foreach name,default fast synthetic,runs/$(name)/model.onnx)  ## The bundled networks

# PICTURES is a folder of pictures without an eye.
runs/data/index.csv: | .venv/.dev
	$(BIN)/python tools/models/prepare.py $(CORPUS) $(PICTURES) $(@D)

runs/left-out.csv: | .venv/.dev
	$(BIN)/python benchmarks/leave_out.py $(CORPUS) $@ iitd mmu1 openeds:1

runs/left-out-teacher/model.onnx: runs/left-out.csv
	$(TRAIN) $< --preset teacher --steps 600 $(call shares,$(LABELLED) rendered-eyes=1.3 no-eye=0.4)

runs/left-out/model.onnx: runs/left-out-teacher/model.onnx
	$(TRAIN) runs/left-out.csv --preset large --steps 1240 --teacher $(<D) \
		$(call shares,$(LABELLED) lamp=1 mmu2=0.5 rendered-eyes=0.9 no-eye=0.7)

runs/teacher/model.onnx: runs/data/index.csv
	$(TRAIN) runs/data --preset teacher --teacher default \
		$(call shares,$(LABELLED) iitd=1.1 mmu1=0.7 rendered-eyes=1.3 no-eye=0.4)

runs/default/model.onnx: runs/left-out/model.onnx runs/teacher/model.onnx
	$(TRAIN) runs/data $(TAUGHT) --from $(<D) --no-freeze --steps 8500 --batch-size 120 --echoes 5 \
		--rates 2.5e-3 5e-3

runs/fast/model.onnx: runs/teacher/model.onnx
	$(TRAIN) runs/data $(TAUGHT) --preset fast --steps 5500

runs/synthetic/model.onnx: | .venv/.dev
	test -d runs/eyes || $(BIN)/iriskit render --out runs/eyes
	$(TRAIN) runs/eyes $(RENDERED) --preset large --no-pretrained --steps 4300 --rates 5e-3 5e-3

detectors: .venv/.installed  ## The bundled boundary detectors
	$(BIN)/iriskit train $(CORPUS) --engine boundary --out runs/detectors \
		$(addprefix --set ,interval iitd africa mmu1 openeds lamp mmu2)

encoders: .venv/.dev  ## The network of the default encoder
	$(BIN)/python tools/encoder/learn.py $(CORPUS) runs/encoder

calibration: .venv/.dev  ## Fit how the templates of ENCODER compare, and store that in its file
	PYTHONPATH=benchmarks $(BIN)/python tools/encoder/calibrate.py $(CORPUS) $(ENCODER)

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

# open-iris pins old versions of NumPy and others, so it has an environment of its own.
$(THEIRS)/.installed: pyproject.toml
	$(PYTHON) -m venv $(THEIRS)
	$(THEIRS)/bin/pip install --quiet open-iris -e .
	touch $@

$(OLDEST)/.installed: pyproject.toml
	$(PYTHON) -m venv --clear $(OLDEST)
	$(PYTHON) tools/lower_bounds.py > $(OLDEST)/bounds.txt
	$(OLDEST)/bin/pip install --quiet -r $(OLDEST)/bounds.txt -e ".[test]"
	touch $@

# Its wheels were built against NumPy 1.
$(PYE3D)/.installed:
	$(PYTHON) -m venv $(PYE3D)
	$(PYE3D)/bin/pip install --quiet pye3d pupil-detectors av "numpy<2" "opencv-python<4.12"
	touch $@

# It brings the other build of OpenCV.
$(PUPIL)/.installed:
	$(PYTHON) -m venv $(PUPIL)
	$(PUPIL)/bin/pip install --quiet pupil-detectors av
	touch $@

$(BIDS)/.installed:
	$(PYTHON) -m venv $(BIDS)
	$(BIDS)/bin/pip install --quiet "bids-validator-deno>=3.0.2"
	touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet -e ".[dev]"
	touch $@
