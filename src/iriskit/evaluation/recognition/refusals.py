"""The reasons not to score a set: it has no pairs or too many, or its eyes are not told apart."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from iriskit.datasets.sample import Sample
from iriskit.errors import InvalidFile
from iriskit.evaluation.recognition.comparisons import Comparisons
from iriskit.geometry.shapes import Floats, Mask

MOST_IMAGES = 10_000  # in one set; all its pairs are held in memory
_FEWEST_TO_TELL = 4  # images of a subject: two of each eye
# Rules of thumb, which let a few wrong labels and poor sessions through.
_MAX_MIXED_SHARE = 0.25  # of the subjects
_MIN_GROUPED_SHARE = 0.75  # of a subject's images
_STRANGERS_QUANTILE = 0.05  # distances beyond it are like those of impostors
_NAME_THE_SIDES = (
    "Put each subject's images into folders L and R, or list them in an index.csv with the "
    "columns image, subject and eye."
)


def require_pairs(name: str, samples: Sequence[Sample]) -> None:
    eyes = {(sample.subject, sample.eye) for sample in samples}
    if not 1 < len(eyes) < len(samples):
        raise InvalidFile(f"The set {name} needs two eyes or more, one of them in two images.")
    if len(samples) > MOST_IMAGES:
        raise InvalidFile(f"The set {name} has {len(samples)} images; the limit is {MOST_IMAGES}.")


def require_all_sides_or_none(samples: Sequence[Sample]) -> None:
    """Among a subject's images, one of no side would count as a third eye."""
    subjects_with_sides = {sample.subject for sample in samples if sample.eye}
    for sample in samples:
        if not sample.eye and sample.subject in subjects_with_sides:
            raise InvalidFile(
                f"Nothing says which eye {sample.image} shows, though other images of the subject "
                f"{sample.subject} have a side. {_NAME_THE_SIDES}"
            )


def require_one_eye_to_a_subject(
    name: str, samples: Sequence[Sample], comparisons: Comparisons
) -> None:
    """Where no side is given a subject counts as one eye, which the distances may contradict."""
    images_by_subject: dict[str, list[int]] = defaultdict(list)
    for image, sample in enumerate(samples):
        if not sample.eye:
            images_by_subject[sample.subject].append(image)
    stranger_distance = comparisons.impostor[int(_STRANGERS_QUANTILE * len(comparisons.impostor))]
    tested = 0
    mixed = []
    for subject, images in images_by_subject.items():
        if len(images) >= _FEWEST_TO_TELL:
            tested += 1
            table = comparisons.table[np.ix_(images, images)]
            if _shows_two_eyes(table, comparisons.threshold, stranger_distance):
                mixed.append(subject)
    if len(mixed) > _MAX_MIXED_SHARE * tested:
        raise InvalidFile(
            f"In the set {name}, {len(mixed)} of {len(images_by_subject)} subjects, such as "
            f"{mixed[0]}, have images of two different eyes, and nothing says which is which. "
            f"The error rates would be wrong. {_NAME_THE_SIDES}"
        )


def _shows_two_eyes(table: Floats, threshold: float, stranger_distance: float) -> bool:
    """Whether images form two groups that each match, and are strangers to one another."""
    matches = table <= threshold
    first = _largest_group(matches)
    second = _largest_group(matches & ~first & ~first[:, None])
    if np.count_nonzero(second) < 2:
        return False
    if np.mean(first | second) < _MIN_GROUPED_SHARE:  # one eye's poor images fall into many groups
        return False
    return bool(np.median(table[np.ix_(first, second)]) >= stranger_distance)


def _largest_group(matches: Mask) -> Mask:
    """The image that has the most matches, with those."""
    return np.asarray(matches[matches.sum(axis=1).argmax()])
