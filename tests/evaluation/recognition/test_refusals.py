from pathlib import Path

import pytest

from iriskit import InvalidFile
from iriskit.datasets.sample import Sample
from iriskit.evaluation.recognition.refusals import require_one_eye_to_a_subject


def samples_of(subjects):
    """Two images for each letter, which names their subject."""
    return [Sample(Path(), "set", subject) for subject in subjects for _ in range(2)]


@pytest.mark.parametrize(
    ("subjects", "is_refused"),
    [("aabbccdd", True), ("aaaabbbb", False)],
    ids=["two groups are two eyes", "many groups are poor images"],
)
def test_a_subject_is_refused_for_two_groups_of_images_alone(subjects, is_refused, invented):
    comparisons = invented([0.2] * 8, shots=2)
    if is_refused:
        with pytest.raises(InvalidFile, match="4 of 4 subjects"):
            require_one_eye_to_a_subject("set", samples_of(subjects), comparisons)
    else:
        require_one_eye_to_a_subject("set", samples_of(subjects), comparisons)
