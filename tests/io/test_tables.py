import io
from pathlib import Path

import pytest

from iriskit import InvalidFile
from iriskit.io.tables import MAX_LINE, bounded_lines, read_table


def test_a_line_at_the_limit_is_read_whole():
    lines = ["a" * (MAX_LINE - 1) + "\n", "b"]
    assert list(bounded_lines(io.StringIO("".join(lines)), Path("a.csv"))) == lines


def test_a_longer_line_is_not_read_to_its_end():
    file = io.StringIO("a" * 3 * MAX_LINE)
    with pytest.raises(InvalidFile, match="limit of 1,000,000 characters"):
        list(bounded_lines(file, Path("a.csv")))
    assert file.tell() == MAX_LINE + 1


@pytest.mark.parametrize(("above", "line"), [("", 1), ("file\na.png\n", 3)])
def test_a_table_names_the_line_that_is_too_long(above, line, tmp_path):
    (tmp_path / "a.csv").write_text(above + "a," * MAX_LINE)
    with pytest.raises(InvalidFile, match=f"a.csv, line {line}: it is longer"):
        list(read_table(tmp_path / "a.csv", "file"))
