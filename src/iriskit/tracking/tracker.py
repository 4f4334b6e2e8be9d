"""`Tracker`: follow eyes from one frame to the next."""

import math
from dataclasses import replace
from typing import NamedTuple, Unpack

from iriskit.eye import Eye, Sighting, is_another_eye
from iriskit.geometry.shapes import Ellipse
from iriskit.io.image import ImageSource, read_grey
from iriskit.io.pixels import Grey
from iriskit.segmentation.cache import cached_segmenter
from iriskit.segmentation.neural.engine import NeuralEngine
from iriskit.segmentation.options import SegmenterOptions
from iriskit.tracking.eye_numbers import EyeNumbers
from iriskit.tracking.model_pair import ModelPair, pupil_of, pupils_agree

_SEARCH_EVERY = 25  # frames between searches for further eyes; about a second
_LOST_FRAMES = 60  # for which a lost eye is looked for; longer than a blink at usual frame rates
_FASTEST_GLIDE = 0.1  # iris radii in a frame, by trial; a quicker move is a jump, and may not go on


class _Track(NamedTuple):
    pupil: Ellipse | None  # where it was last seen
    was_open: bool
    expected_place: Ellipse  # in the next frame
    last_seen: int  # in steps of the tracker, which count glances ahead too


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
        self._tracks: dict[int, _Track] = {}  # by the eye's number, the most lately seen first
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
        numbered = self._numbered(eyes)
        self._update_tracks(numbered)
        self._steps += 1
        return dict(sorted(numbered.items(), key=lambda item: item[1].place.x))

    def _follow_tracks(self, models: ModelPair, grey: Grey, *, check: bool) -> list[Sighting]:
        """The eyes that are about where they were expected."""
        eyes: list[Sighting] = []
        for track in self._tracks.values():
            eye = models.follow(grey, track.expected_place)
            if eye is None or not is_another_eye(eye.place, eyes):
                continue
            has_opened_or_shut = isinstance(eye, Eye) != track.was_open
            if check or has_opened_or_shut or not pupils_agree(pupil_of(eye), track.pupil):
                eye = models.check(grey, eye)
            if eye:
                eyes.append(eye)
        return eyes

    def _find_others(
        self, models: ModelPair, grey: Grey, followed: list[Sighting], *, search: bool
    ) -> list[Sighting]:
        """The eyes elsewhere in the frame, if there is a reason to look for any."""
        if search or not self._tracks:
            return models.find_new(grey, followed)
        if len(followed) < len(self._tracks):
            diameter = min(2 * track.expected_place.radius for track in self._tracks.values())
            return models.find_lost(grey, followed, diameter)
        return []

    def _numbered(self, eyes: list[Sighting]) -> dict[int, Sighting]:
        """In the order given, so that a track which was followed goes before a new one."""
        from_the_left = sorted(eyes, key=lambda eye: eye.place.x)
        numbers = self._eye_numbers.assign([eye.place for eye in from_the_left])
        return {numbers[from_the_left.index(eye)]: eye for eye in eyes}

    def _update_tracks(self, eyes: dict[int, Sighting]) -> None:
        """Move each eye's track to it. The other tracks are lost, and are kept for a time."""
        tracks = {}
        for number, eye in eyes.items():
            expected = _expected_place(eye, self._tracks.get(number))
            tracks[number] = _Track(pupil_of(eye), isinstance(eye, Eye), expected, self._steps)
        # A lost track costs a search in every frame. So when a camera moves on to the other eye,
        # the first is given up: no more eyes are looked for than were known at once.
        for number, track in self._tracks.items():
            has_room = len(tracks) < len(self._tracks)
            is_recent = self._steps - track.last_seen < _LOST_FRAMES
            if number not in tracks and has_room and is_recent:
                tracks[number] = track
        self._tracks = tracks


def _fast_engine(options: SegmenterOptions) -> NeuralEngine | None:
    """The model "fast" with these options, unless they name a model."""
    if options.get("model") is not None:
        return None
    engine = cached_segmenter(**options | SegmenterOptions(model="fast")).engine
    assert isinstance(engine, NeuralEngine)
    return engine


def _expected_place(eye: Sighting, track: _Track | None) -> Ellipse:
    """The same view of an eye gives the same outlines, so the crop glides on with it."""
    place = eye.place
    pupil = pupil_of(eye)
    if track is None or track.pupil is None or pupil is None:
        return place
    if math.dist(track.pupil.centre, pupil.centre) >= _FASTEST_GLIDE * place.radius:
        return place
    return replace(place, x=place.x + pupil.x - track.pupil.x, y=place.y + pupil.y - track.pupil.y)
