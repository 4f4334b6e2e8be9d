"""The folder that `iriskit evaluate --out` writes."""

import json
from collections.abc import Sequence
from pathlib import Path

from iriskit.evaluation.run import Scored, by_set, summarise, write_comparison
from iriskit.io.atomic import replacing
from iriskit.io.table_writer import write_table
from iriskit.segmentation.segmenter import Segmenter

_SUMMARY = "summary.json"
_SCORES = "scores.csv"
_WORST = "worst"  # a folder of pictures
REPORT = (_SUMMARY, _SCORES, _WORST)
_LONGEST_SET_NAME = 40  # characters of it in a picture's name, since file systems limit that


def write_report(out: Path, results: Sequence[Scored], segmenter: Segmenter, *, worst: int) -> None:
    """Write each set's means, each image's scores, and pictures of each set's worst images."""
    with replacing(out / _SUMMARY) as draft:
        draft.write_text(json.dumps(summarise(results), indent=2) + "\n")
    _write_scores(out / _SCORES, results)
    _write_worst(out / _WORST, results, segmenter, worst)


def _write_scores(path: Path, results: Sequence[Scored]) -> None:
    rows = [
        {
            "file": str(result.sample.image),
            "set": result.sample.set,
            "found": int(result.found),
            **result.scores,
            "confidence": result.confidence,
        }
        for result in results
    ]
    columns = dict.fromkeys(column for row in rows for column in row)  # each once, in order
    write_table(path, list(columns), rows)


def _write_worst(folder: Path, results: Sequence[Scored], segmenter: Segmenter, count: int) -> None:
    for earlier in folder.glob("*-rank[0-9][0-9]*.jpg"):
        earlier.unlink()
    for set_name, members in by_set(results).items():
        worst_first = sorted(members, key=lambda result: result.quality)
        for rank, result in enumerate(worst_first[:count], start=1):
            title = f"{set_name[:_LONGEST_SET_NAME]}-rank{rank:02}"
            write_comparison(folder, title, segmenter, result.sample)
