"""Encode many files into a folder of templates, with a table of their quality."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import NamedTuple

from iriskit.batch import layout
from iriskit.batch.encode_task import EncodingOptions, Outcome, encode_files
from iriskit.batch.inputs import find_inputs, require_any_input
from iriskit.batch.planning.naming import shared_folder
from iriskit.errors import InvalidFile
from iriskit.io.atomic import replacing
from iriskit.io.files import require_absent
from iriskit.io.names import folded_file_name
from iriskit.io.table_writer import open_table
from iriskit.measurements.quality import Quality
from iriskit.recognition.captures import Choice
from iriskit.recognition.encoding import Encoded
from iriskit.recognition.eye_files import TEMPLATE_SUFFIX
from iriskit.recognition.refusal import Refusal
from iriskit.recognition.template import is_template

TABLE = "quality.csv"
COLUMNS = (
    *("file", "eye", "side", "frame", "status", "message", "template"),
    *("score", "is_fit", "reasons", "faults"),
    *(field.name for field in fields(Quality)),
)
_AFTER_THE_NAME = re.compile(r"(\.eye\d+)?\.iris$")  # see `_template_path`


class Input(NamedTuple):
    path: Path
    name: str  # its path below the folder that the inputs share, made unique
    old_templates: list[Path]  # those of an earlier run that lie under this name


class Plan(NamedTuple):
    out: Path
    inputs: list[Input]
    unsupported: Counter[str]  # files in formats that we cannot read, by suffix


def plan_encoding(paths: Sequence[Path], out: Path, *, overwrite: bool) -> Plan:
    """List and name the inputs. All that is in the way is refused here, before any work."""
    require_any_input(paths)
    unsupported: Counter[str] = Counter()
    names = _names_of(find_inputs(paths, unsupported=unsupported), shared_folder(paths))
    old = _templates_by_name({(out / name).parent for name in names.values()})
    inputs = [Input(path, name, old[_folded(out / name)]) for path, name in names.items()]
    in_the_way = [template for each in inputs for template in each.old_templates]
    if not overwrite:
        require_absent([out / TABLE, *in_the_way])
    for path in in_the_way:
        if not path.is_file() or not is_template(path):
            raise InvalidFile(
                f"{path} exists and is no template. Move it, or choose another folder."
            )
    return Plan(out, inputs, unsupported)


def write_templates(
    plan: Plan, choice: Choice, options: EncodingOptions
) -> Iterator[list[Outcome]]:
    """Yields each input's outcomes once they are written. The table appears after the last."""
    table_path = plan.out / TABLE
    table_path.unlink(missing_ok=True)  # a run that is stopped must not leave an outdated one
    files = ((each.path, choice) for each in plan.inputs)
    results = encode_files(files, len(plan.inputs), options)
    with replacing(table_path, private=True) as draft, open_table(draft, COLUMNS) as table:
        for result, each in zip(results, plan.inputs, strict=True):
            outcomes = [_refused_if_saved(outcome, each.path) for outcome in result]
            _save(outcomes, each, plan.out)
            for outcome in outcomes:
                table.add(_row(outcome, each))
            yield outcomes


def _names_of(files: Iterator[Path], shared: tuple[str, ...]) -> dict[Path, str]:
    """A name for each file, which differs from the others on any file system."""
    names = {}
    seen = set()
    taken = set()
    for path in files:
        parts = Path(os.path.abspath(path)).parts  # noqa: PTH100 (it keeps links)
        if parts in seen:  # named twice, or also through its folder
            continue
        seen.add(parts)
        *folders, file = parts[len(shared) :] or parts[-1:]
        below_shared = (*map(_folder_name, folders), file)
        names[path] = layout.free_name(below_shared, lambda name: _folded(name) in taken)
        taken.add(_folded(names[path]))
    return names


def _folder_name(name: str) -> str:
    """A folder must not be called what a template or the table is."""
    is_like_output = name.lower().endswith(TEMPLATE_SUFFIX) or name.lower() == TABLE
    return f"{name}_" if is_like_output else name


def _folded(name: str | Path) -> str:
    return folded_file_name(str(name))


def _template_path(name: str, eye: int) -> str:
    return f"{name}.eye{eye}{TEMPLATE_SUFFIX}" if eye else f"{name}{TEMPLATE_SUFFIX}"


def _templates_by_name(folders: set[Path]) -> defaultdict[str, list[Path]]:
    """The templates in these folders, by their folded paths without the eye and the suffix."""
    templates = defaultdict(list)
    for folder in filter(Path.is_dir, folders):
        for path in sorted(folder.iterdir()):
            name, is_like_template = _AFTER_THE_NAME.subn("", _folded(path))
            if is_like_template:
                templates[name].append(path)
    return templates


def _refused_if_saved(outcome: Outcome, path: Path) -> Outcome:
    if isinstance(outcome, Encoded) and outcome.quality is None:
        return Refusal("unreadable", f"{path} is a template already, not an image.")
    return outcome


def _save(outcomes: list[Outcome], each: Input, out: Path) -> None:
    """Write an input's templates, and delete those of eyes that it no longer gives."""
    saved = []
    is_readable = True
    for outcome in outcomes:
        if isinstance(outcome, Encoded):
            path = out / _template_path(each.name, outcome.place.number)
            outcome.template.save(path)
            saved.append(path)
        elif outcome.status == "unreadable":
            is_readable = False
    if not is_readable:  # an old template may be all that is left of it
        return
    for old in each.old_templates:
        if not any(old.samefile(path) for path in saved):
            old.unlink()


def _row(outcome: Outcome, each: Input) -> dict[str, object]:
    if isinstance(outcome, Refusal):
        return {
            "file": str(each.path),
            "eye": outcome.number,
            "status": outcome.status,
            "message": outcome.message,
        }
    quality = outcome.quality
    assert quality is not None
    return {
        "file": str(each.path),
        "eye": outcome.place.number,
        "side": outcome.template.side,
        "frame": outcome.frame,
        "status": "ok",
        "template": _template_path(each.name, outcome.place.number),
        "score": quality.score,
        "is_fit": quality.is_fit,
        "reasons": "; ".join(quality.reasons),
        "faults": "; ".join(quality.faults),
        **asdict(quality),
    }
