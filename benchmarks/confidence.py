"""Chart `confidence` against the true IoU, from the `scores.csv` of `iriskit evaluate --out`.

confidence.py SCORES.csv CHART.png
"""

import csv
import sys
from pathlib import Path

import numpy as np
from markdown_table import print_row
from matplotlib.figure import Figure

GROUPS = 10  # of equal size, by confidence


def ranks(values):
    return np.argsort(np.argsort(values))


def main(scores, chart):
    with scores.open(newline="", encoding="utf-8") as file:
        rows = [
            row
            for row in csv.DictReader(file)
            if row["confidence"] and (row["iris_iou"] or row["usable_iou"])
        ]
    confidence = np.array([float(row["confidence"]) for row in rows])
    truth = np.array([float(row["iris_iou"] or row["usable_iou"]) for row in rows])
    groups = np.array_split(np.argsort(confidence), GROUPS)
    mean_confidence = [confidence[group].mean() for group in groups]
    mean_truth = [truth[group].mean() for group in groups]

    figure = Figure(figsize=(5, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0.5, 1], [0.5, 1], color="0.7", linewidth=1)
    for name in dict.fromkeys(row["set"] for row in rows):
        chosen = [row["set"] == name for row in rows]
        axes.plot(confidence[chosen], truth[chosen], ".", markersize=3, label=name)
    axes.plot(mean_confidence, mean_truth, "ko-", markersize=3, label="mean of each tenth")
    axes.set(xlabel="confidence", ylabel="true IoU")
    axes.legend()
    figure.savefig(chart, dpi=110)

    correlation = np.corrcoef(ranks(confidence), ranks(truth))[0, 1]
    print(f"rank correlation {correlation:.2f}")
    print(f"mean difference {np.abs(confidence - truth).mean():.3f}")
    print_row("confidence", *(f"{mean:.3f}" for mean in mean_confidence))
    print_row("true IoU", *(f"{mean:.3f}" for mean in mean_truth))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
