import numpy as np
import pytest

from iriskit import InvalidFile
from iriskit.io.timestamps import read_timestamps


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "times.csv").write_bytes(text.encode())
        return read_timestamps(tmp_path / "times.csv").tolist()

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        "1000\n1000.25\n1000.5",
        "\ufeffTime\r\n1000\r\n\r\n1000,25\r\n1000,5\r\n",
        'Session 3,,\n,,\ntimestamp,,\n"1,000.00",,\n"1,000.25",,\n"1,000.50",,\n',
        "Frame times\nframe;Time (s)\n1;1.000,00\n2;1.000,25\n3;1.000,50\n",
        "frame\ttime_ms\n1\t1000000\n2\t1000250\n3\t1000500\n",
        "id,timestamp [ns]\na,1E+12\nb,1.00025E+12\nc,1.0005E+12\n",
    ],
)
def test_a_column_reads_the_same_however_it_is_saved(text, read):
    assert read(text) == [1000, 1000.25, 1000.5]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time\n0.2\n0.3\n0.1\n", "line 4: the time runs backward"),
        ("0.1\nnan\n0.3\n", "line 2"),
        ("time\nn/a\n0.3\n", "line 2"),
        ("frame,time\n1,0.1\n2,\n", "line 3"),
        ("time_a,time_b\n0.1,0.2\n", "time_a, time_b"),
        ("0\n33.3\n66.7\n", "Say their unit"),
        ("1,0.1\n2,0.2\n", "holds no times"),
        ("", "holds no times"),
    ],
)
def test_what_is_unclear_is_refused_with_its_place(text, cause, read):
    with pytest.raises(InvalidFile, match=cause):
        read(text)


def test_a_numpy_file_is_read(tmp_path):
    np.save(tmp_path / "a.npy", [7.0, 7.01])
    assert read_timestamps(tmp_path / "a.npy").tolist() == [7.0, 7.01]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.array([0.0, None]), "no NumPy array of numbers"),  # it is stored as a pickle
        (np.zeros((2, 2)), "plain list"),
        (np.array([0.0, 0.2, 0.1]), "row 3"),
        (np.array([0.0, np.nan]), "row 2"),
    ],
)
def test_a_numpy_file_of_other_things_is_refused(values, cause, tmp_path):
    np.save(tmp_path / "a.npy", values)
    with pytest.raises(InvalidFile, match=cause):
        read_timestamps(tmp_path / "a.npy")
