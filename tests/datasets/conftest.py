import pytest

from iriskit.datasets.layouts import read_dataset


@pytest.fixture
def problems():
    """All that is wrong with a data set, as one text."""

    def find(root):
        found = []
        for sample in read_dataset(root, found):
            found += sample.problems()
        return "\n".join(found)

    return find


@pytest.fixture
def only_sample(problems):
    """The one sample of a data set that has no problem."""

    def read(root, left_out=None):
        assert problems(root) == ""
        (sample,) = read_dataset(root, [], left_out=left_out)
        return sample

    return read


@pytest.fixture
def pupil(only_sample):
    """That sample's pupil mask."""
    return lambda root, left_out=None: only_sample(root, left_out).load().masks["pupil"]
