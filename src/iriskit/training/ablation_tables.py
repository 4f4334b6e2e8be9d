"""The ablation's scores as Markdown tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from iriskit.evaluation.run import TITLES
from iriskit.io.atomic import replacing
from iriskit.training.ablation import EXACT, TRACED, Scores

_Row: TypeAlias = tuple[str, str]  # a set and a measure

_SEEDS = ("D", "D seed 1", "D seed 2")  # columns that differ by chance alone
_WHERE_FOUND = "miou_where_found"  # on a small set, a few failures can outweigh all else
_TITLES = TITLES | {_WHERE_FOUND: ("mIoU where found", ".4f")}
_PAPER_MEASURES = ("accuracy", "precision", "recall", "miou")  # those of its two tables
# A table's headings, and the column that stands under each.
_TABLE_1 = {name: name for name in ("D", "Db", "D+B", "D+S", "D+B+S", "D+P", "D+P+NE", "C", "C+NE")}
_TABLE_2 = {"D": "D+B", "Db": "noise Db", "D+S": "noise D+S", "Db+S": "noise Db+S"}
_HEADS = {"one head": "one head", "two heads": "D+B"}
_LABELS = {"as drawn": "as drawn", "thinned": "thinned", "thickened": "D+B"}


def write_tables(path: Path, columns: Mapping[str, Scores]) -> str:
    """Write and return every table. Each ends with the range of the three seeds of D."""
    sets = columns["D"]
    class_sets = [name for name, scores in sets.items() if _labels_the_classes(scores)]
    usable_sets = [name for name, scores in sets.items() if "usable_iou" in scores]

    classes = _rows(class_sets, [*_PAPER_MEASURES, "icrate", "failed", _WHERE_FOUND])
    classes_in_brief = _rows(class_sets, ["miou", _WHERE_FOUND])
    usable = _rows(usable_sets, ["usable_iou"])
    noise = _rows([TRACED], [*_PAPER_MEASURES, "eyelashes_iou"]) + usable
    noise_in_brief = _rows([TRACED, EXACT], ["eyelashes_iou"]) + usable
    tables = [
        _table("Table 1: the geometry loss and the convex prior", columns, _TABLE_1, classes),
        _table("Table 2: the noise loss", columns, _TABLE_2, noise),
        _table("One head against two", columns, _HEADS, classes_in_brief + noise_in_brief),
        _table("Lash labels", columns, _LABELS, noise_in_brief),
    ]
    text = "\n".join(tables)
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")
    return text


def _labels_the_classes(scores: Mapping[str, float]) -> bool:
    """Whether a set labels the iris, and the pupil as a mask or an ellipse."""
    return "iris_iou" in scores and ("pupil_iou" in scores or "dr" in scores)


def _rows(sets: Sequence[str], measures: Sequence[str]) -> list[_Row]:
    return [(name, measure) for name in sets for measure in measures]


def _table(
    title: str, columns: Mapping[str, Scores], headings: Mapping[str, str], rows: Sequence[_Row]
) -> str:
    right_aligned = ["---:"] * (len(headings) + 1)
    lines = [
        f"### {title}\n\n",
        _line("images", "measure", *headings, "seed range"),
        _line("---", "---", *right_aligned),
    ]
    previous_set = None
    for name, measure in rows:
        values = [_value(columns[column][name], measure) for column in headings.values()]
        seeds = [_value(columns[column][name], measure) for column in _SEEDS]
        values.append(max(seeds) - min(seeds))
        label = ""
        if name != previous_set:
            label = f"{_escaped(name)} ({columns['D'][name]['images']})"
        measure_title, number_format = _TITLES[measure]
        cells = [format(value, number_format) for value in values]
        lines.append(_line(label, measure_title, *cells))
        previous_set = name
    return "".join(lines)


def _value(scores: Mapping[str, float], measure: str) -> float:
    if measure == _WHERE_FOUND:  # a failed image adds zero to the mean
        found = scores["images"] - scores["failed"]
        return scores["miou"] * scores["images"] / max(1, found)
    return scores[measure]


def _line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |\n"


def _escaped(name: str) -> str:
    """A set's name, with all that Markdown might act on as character references."""
    return "".join(c if c.isalnum() or c in " ,-" else f"&#{ord(c)};" for c in name)
