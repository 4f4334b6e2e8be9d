"""What each request of the page does, apart from HTTP. `docs/review.md` lists them."""

import json
import zlib
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias, get_args

from iriskit.decisions.decision import Decision, SpanKind
from iriskit.decisions.drawing import DrawnEye
from iriskit.decisions.store import Revision, Stale
from iriskit.measurements.cells import number_of
from iriskit.review import edits, fields, views
from iriskit.review.fields import BadRequest, Fields
from iriskit.review.inputs import OpenInput
from iriskit.review.listing import SORTS, Query
from iriskit.review.model_eyes import model_eyes
from iriskit.review.run import OpenRun

Json: TypeAlias = dict[str, Any]

_ACTIONS = ("accept", "reject", "correct", "clear", "undo")
_MOST_BINS = 4000  # of a trace: the pixels across a wide screen
_FACTS = ("time_s", "state", "blink", "pupil_diameter", "pupil_diameter_mm", "message")


class _Picture(NamedTuple):
    source: OpenInput
    place: int
    rows: list[dict[str, str]]
    model: Decision  # what accepting the model's output would store
    revision: Revision

    @property
    def shown(self) -> Decision:
        return self.revision.decision or self.model

    @property
    def version(self) -> str:
        """It differs whenever something else would be shown."""
        eyes = json.dumps([eye.to_json() for eye in self.shown.eyes]).encode()
        return f"{self.revision.id}-{self.source.input.content.checksum}-{zlib.crc32(eyes)}"


def list_pictures(run: OpenRun, request: Fields) -> Json:
    given = {name: value for name, value in request.items() if value}
    query = Query(
        sort=fields.choice(given, "sort", SORTS) if "sort" in given else SORTS[0],
        status=given.get("status", ""),
        decision=given.get("decision", ""),
        folder=given.get("folder", ""),
        name=given.get("name", ""),
        below=fields.number(given, "below") if "below" in given else None,
        after=fields.whole_number(given, "after") if "after" in given else -1,
    )
    return run.listing().page(query, run.decisions())


def describe_run(run: OpenRun, _request: Fields) -> Json:
    folders = run.listing().folders
    return {"name": run.folder.resolve().name, "folders": folders, "unused": len(run.unused)}


def picture(run: OpenRun, request: Fields) -> Json:
    return _view(_load(run, request))


def pixels(run: OpenRun, request: Fields) -> tuple[bytes, str]:
    return views.encoded(_same_input(run, request).pixels(_place(request)))


def decide(run: OpenRun, request: Fields) -> Json:
    """It answers only once the decision is on the disk."""
    action = fields.choice(request, "action", _ACTIONS)
    before = _load(run, request)
    if fields.text(request, "version") != before.version:
        raise Stale
    source = before.source.input
    if action == "undo":
        run.store.undo(source.content, before.place, before.revision.id)
    else:
        decision = _decision(action, before.shown, request)
        if decision != before.revision.decision:
            run.store.save(source, before.place, decision, before.revision.id)
    return _view(before._replace(revision=run.store.latest(source.content, before.place)))


def _decision(action: str, shown: Decision, request: Fields) -> Decision | None:
    if action == "clear":
        return None
    if action != "correct":
        return replace(shown, is_rejected=action == "reject")
    eyes = list(shown.eyes)
    listed = fields.items(request, "edits")
    if not listed:
        raise BadRequest("A correction needs an edit.")
    for edit in listed:
        eyes = edits.edited(eyes, fields.as_fields(edit, "An edit"), shown.shape)
    return Decision(shown.shape, tuple(eyes), is_edited=True)


def preview(_run: OpenRun, request: Fields) -> Json:
    """A part while it is dragged. Nothing is saved."""
    given = fields.as_fields(request.get("shapes"), "shapes")
    shapes: Json = {part: edits.shape_of(given, part, part) for part in edits.PARTS}
    eye = DrawnEye(**shapes)
    if eye.place is None:
        raise BadRequest("shapes must hold a pupil or a limbus.")
    outline = edits.moved_outline(eye, fields.as_fields(request.get("edit"), "edit"))
    return views.part_view(outline, eye.place)


def trace(run: OpenRun, request: Fields) -> Json:
    video = _same_input(run, request).trace
    last = fields.whole_number(request, "last", most=video.frame_count - 1)
    first = fields.whole_number(request, "first", most=last)
    return video.stretch(first, last, fields.whole_number(request, "bins", 1, _MOST_BINS))


def marks(run: OpenRun, request: Fields) -> Json:
    """All that was decided on a video, and the frame to look at next."""
    source = _same_input(run, request)
    content = source.input.content
    verdicts = run.store.verdicts(content).get(content, {})
    return {
        "spans": [span._asdict() for span in run.store.spans(content)],
        "frames": sorted(verdicts.items()),
        "least_sure": source.trace.least_sure(list(verdicts)),
    }


def add_span(run: OpenRun, request: Fields) -> Json:
    source = _same_input(run, request)
    source.require_unchanged()
    last = fields.whole_number(request, "last", most=source.trace.frame_count - 1)
    first = fields.whole_number(request, "first", most=last)
    kind = fields.choice(request, "kind", get_args(SpanKind))
    known = [fields.whole_number({"known": one}, "known") for one in fields.items(request, "known")]
    added = run.store.add_span(source.input, first, last, kind, known)
    return marks(run, request) | {"added": added}


def remove_span(run: OpenRun, request: Fields) -> Json:
    content = _same_input(run, request).input.content
    run.store.remove_span(content, fields.whole_number(request, "id"))
    return marks(run, request)


def _place(request: Fields) -> int:
    return fields.whole_number(request, "place") if "place" in request else 0


def _same_input(run: OpenRun, request: Fields) -> OpenInput:
    """The input, if the run still has the content that the page was told of."""
    source = run.open(fields.text(request, "file"))
    if fields.text(request, "content") != str(source.input.content.checksum):
        raise Stale
    return source


def _load(run: OpenRun, request: Fields) -> _Picture:
    source = run.open(fields.text(request, "file"))
    place = _place(request)
    content = source.input.content
    height, width = source.pixels(place).shape[:2]
    rows = source.rows(place)
    eyes = model_eyes(rows, run.folder, content.checksum, (height, width))
    model = Decision((height, width), tuple(eyes))
    return _Picture(source, place, rows, model, run.store.latest(content, place))


def _view(shown: _Picture) -> Json:
    source = shown.source
    decision = shown.revision.decision
    height, width = shown.shown.shape
    return {
        "version": shown.version,
        "content": str(source.input.content.checksum),
        "width": width,
        "height": height,
        "frame_count": source.trace.frame_count if source.input.is_video else None,
        "decision": decision.verdict if decision else None,
        "eyes": [views.eye_view(eye, shown.shown.shape) for eye in shown.shown.eyes],
        "model": [views.part_views(eye) for eye in shown.model.eyes] if decision else [],
        "rows": [_facts(row) for row in shown.rows],
    }


def _facts(row: dict[str, str]) -> Json:
    cells = {name: row.get(name, "") for name in _FACTS}
    is_text = ("state", "message")
    return {name: cell if name in is_text else number_of(cell) for name, cell in cells.items()}
