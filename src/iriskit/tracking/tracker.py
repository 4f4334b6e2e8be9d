"""`Tracker`: follow eyes from one frame to the next."""

import itertools
import math
from collections.abc import Iterable
from typing import Unpack

from iriskit.eye import Eye, Sighting, is_another_eye, open_eyes
from iriskit.io.image import ImageSource, read_grey
from iriskit.io.pixels import Grey
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.neural.engine import NeuralEngine
from iriskit.segmentation.options import SegmenterOptions
from iriskit.tracking.eye_numbers import OTHER_EYE_DISTANCE, EyeNumbers
from iriskit.tracking.model_pair import ModelPair, pupil_of, pupils_agree
from iriskit.tracking.tracks import Track, track_after

_SEARCH_EVERY = 25  # frames between searches for further eyes; about a second
_LOST_FRAMES = 60  # for which a lost eye is looked for; longer than a blink at usual frame rates
_SECOND_LOOK_FRAMES = 4  # for which the accurate model looks for it too; lids shut in about so many


class Tracker:
    """Call it with each frame of one video or camera, for that frame's eyes from left to right.

    Every frame is measured anew; earlier ones only say where to look. The options are those of
    `Segmenter`. Unless a `model` is named, "default" finds the eyes, and "fast" follows them for as
    long as the two agree.
    """

    def __init__(self, **options: Unpack[SegmenterOptions]) -> None:
        self._engine = cached_segmenter(**options).engine
        self._models: ModelPair | None = None
        if isinstance(self._engine, NeuralEngine):
            self._models = ModelPair(self._engine, _fast_engine(options))
        self._eye_numbers = EyeNumbers()
        self._tracks: dict[int, Track] = {}  # by the eye's number, the most lately seen first
        self._steps = 0

    def __call__(self, frame: ImageSource) -> list[Eye]:
        return list(self.numbered_eyes(frame).values())

    def numbered_eyes(self, frame: ImageSource) -> dict[int, Eye]:
        """As a call, with each eye under the number that it keeps."""
        sightings = self.sightings(frame)
        return {number: seen for number, seen in sightings.items() if isinstance(seen, Eye)}

    def sightings(self, frame: ImageSource) -> dict[int, Sighting]:
        """As `numbered_eyes`, with the shut eyes too, if the engine can see them."""
        is_due = self._steps % _SEARCH_EVERY == 0
        return self.step(read_grey(frame), search=is_due, check=is_due)

    def step(self, grey: Grey, *, search: bool = False, check: bool = False) -> dict[int, Sighting]:
        """The next frame's eyes from left to right, under their numbers.

        `search` looks for further eyes, and `check` has the two models compared.
        """
        if self._models is None:
            eyes = list(self._engine(grey))  # these work at one size, so a crop saves nothing
        else:
            self._models.start_frame(self._steps)
            eyes = self._follow_tracks(self._models, grey, check=check)
            eyes += self._find_others(self._models, grey, eyes, search=search)
            eyes = [eye for eye in eyes if not _is_corner_of_open_eye(eye, eyes)]
        numbered = self._numbered(eyes)
        self._update_tracks(numbered, grey)
        self._steps += 1
        return dict(sorted(numbered.items(), key=lambda item: item[1].place.x))

    def _follow_tracks(self, models: ModelPair, grey: Grey, *, check: bool) -> list[Sighting]:
        """The eyes that are about where they were expected."""
        eyes: list[Sighting] = []
        for track in self._tracks.values():
            eye = self._follow(models, grey, track, check=check)
            if eye and is_another_eye(eye.place, eyes):
                eyes.append(eye)
        return eyes

    def _follow(
        self, models: ModelPair, grey: Grey, track: Track, *, check: bool
    ) -> Sighting | None:
        eye = models.follow(grey, track.expected_place)
        if eye and (check or _has_changed(eye, track.seen)):
            eye = models.check(grey, eye)
        candidates: Iterable[Sighting | None] = [eye]
        if self._steps - track.step <= _SECOND_LOOK_FRAMES:
            candidates = itertools.chain([eye], models.second_looks(grey, track.expected_place))
        return next((one for one in candidates if one and not track.rules_out(one, grey)), None)

    def _find_others(
        self, models: ModelPair, grey: Grey, followed: list[Sighting], *, search: bool
    ) -> list[Sighting]:
        """The eyes elsewhere in the frame, if there is a reason to look for any."""
        tracks = self._tracks.values()
        # An iris that has jumped away can leave behind what looks like shut lids.
        one_has_shut = len(open_eyes(followed)) < len(open_eyes(track.seen for track in tracks))
        found: list[Sighting] = []
        if search or not tracks:
            found = models.find_new(grey, followed)
        elif len(followed) < len(tracks) or one_has_shut:
            diameter = min(2 * track.expected_place.radius for track in tracks)
            found = models.find_lost(grey, followed, diameter)
        return [eye for eye in found if not any(track.rules_out(eye, grey) for track in tracks)]

    def _numbered(self, eyes: list[Sighting]) -> dict[int, Sighting]:
        """In the order given, so that a track which was followed goes before a new one."""
        from_the_left = sorted(eyes, key=lambda eye: eye.place.x)
        numbers = self._eye_numbers.assign([eye.place for eye in from_the_left])
        return {numbers[from_the_left.index(eye)]: eye for eye in eyes}

    def _update_tracks(self, eyes: dict[int, Sighting], grey: Grey) -> None:
        """Move each eye's track to it. The other tracks are lost, and are kept for a time."""
        tracks = {
            number: track_after(eye, grey, self._steps, self._tracks.get(number))
            for number, eye in eyes.items()
        }
        # A lost track costs a search in every frame. So when a camera moves on to the other eye,
        # the first is given up: no more eyes are looked for than were known at once. Nor is
        # a doubtful thing that was seen once, beside an eye.
        for number, track in self._tracks.items():
            has_room = len(tracks) < len(self._tracks)
            is_recent = self._steps - track.step < _LOST_FRAMES
            is_worth_it = track.is_trusted or not eyes
            if number not in tracks and has_room and is_recent and is_worth_it:
                tracks[number] = track
        self._tracks = tracks


def _is_corner_of_open_eye(seen: Sighting, eyes: list[Sighting]) -> bool:
    return not isinstance(seen, Eye) and any(
        math.dist(seen.place.centre, eye.place.centre) < OTHER_EYE_DISTANCE * eye.place.radius
        for eye in open_eyes(eyes)
    )


def _has_changed(seen: Sighting, before: Sighting) -> bool:
    """Whether an eye has opened or shut, or its pupil has leapt in size."""
    has_opened_or_shut = isinstance(seen, Eye) != isinstance(before, Eye)
    return has_opened_or_shut or not pupils_agree(pupil_of(seen), pupil_of(before))


def _fast_engine(options: SegmenterOptions) -> NeuralEngine | None:
    """The model "fast" with these options, unless they name a model."""
    if options.get("model") is not None:
        return None
    engine = cached_segmenter(**options | SegmenterOptions(model="fast")).engine
    assert isinstance(engine, NeuralEngine)
    return engine
