"""The ablation's scores as Markdown tables."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from iriskit.evaluation.run import TITLES
from iriskit.io.atomic import replacing
from iriskit.training.ablation import EXACT, TRACED, Scores

_SEEDS = ("D", "D seed 1", "D seed 2")
_FOUND = "miou_where_found"  # on a small set, a few failures can outweigh all else
_TITLES = TITLES | {_FOUND: ("mIoU where found", ".4f")}
_PAPER_MEASURES = ("accuracy", "precision", "recall", "miou")
# A table's headings, and the column that stands under each.
_TABLE_1 = {name: name for name in ("D", "Db", "D+B", "D+S", "D+B+S", "D+P", "D+P+NE", "C", "C+NE")}
_TABLE_2 = {"D": "D+B", "Db": "noise Db", "D+S": "noise D+S", "Db+S": "noise Db+S"}
_HEADS = {"one head": "one head", "two heads": "D+B"}
_LABELS = {"as drawn": "as drawn", "thinned": "thinned", "thickened": "D+B"}


def write_tables(path: Path, columns: Mapping[str, Scores]) -> str:
    """Write and return every table. Each ends with the range of the three seeds of D."""
    first = columns["D"]
    # Table 1 is about the classes, so it takes the sets that label the pupil.
    geometry = [
        n for n, row in first.items() if "iris_iou" in row and ("pupil_iou" in row or "dr" in row)
    ]
    classes = [
        (name, measure)
        for name in geometry
        for measure in (*_PAPER_MEASURES, "icrate", "failed", _FOUND)
    ]
    usable = [(name, "usable_iou") for name, row in first.items() if "usable_iou" in row]
    lashes = [(TRACED, measure) for measure in (*_PAPER_MEASURES, "eyelashes_iou")]
    brief = [(TRACED, "eyelashes_iou"), (EXACT, "eyelashes_iou"), *usable]
    sections = (
        ("Table 1: the geometry loss and the convex prior", _TABLE_1, classes),
        ("Table 2: the noise loss", _TABLE_2, [*lashes, *usable]),
        (
            "One head against two",
            _HEADS,
            [*((name, measure) for name in geometry for measure in ("miou", _FOUND)), *brief],
        ),
        ("Lash labels", _LABELS, brief),
    )
    text = "\n".join(
        "\n".join([f"### {title}", "", *_table(columns, headings, rows), ""])
        for title, headings, rows in sections
    )
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
    return text


def _value(scores: Mapping[str, float], measure: str) -> float:
    if measure == _FOUND:  # a failed image adds zero to the mean
        return scores["miou"] * scores["images"] / max(1, scores["images"] - scores["failed"])
    return scores[measure]


def _table(
    columns: Mapping[str, Scores], headings: Mapping[str, str], rows: Sequence[tuple[str, str]]
) -> Iterator[str]:
    def line(*cells: str) -> str:
        return f"| {' | '.join(cells)} |"

    yield line("images", "measure", *headings, "seed range")
    yield line("---", "---", *["---:"] * (len(headings) + 1))
    previous = None
    for name, measure in rows:
        title, form = _TITLES[measure]
        seeds = [_value(columns[column][name], measure) for column in _SEEDS]
        values = [_value(columns[column][name], measure) for column in headings.values()]
        text = "".join(f"&#{ord(c)};" if not (c.isalnum() or c in " ,-") else c for c in name)
        label = "" if name == previous else f"{text} ({columns['D'][name]['images']})"
        yield line(
            label, title, *(format(value, form) for value in (*values, max(seeds) - min(seeds)))
        )
        previous = name
