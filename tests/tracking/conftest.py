import pytest

from iriskit.synthetic.render import render_eye

SIZE = 320, 240


@pytest.fixture(scope="session")
def wide():
    return render_eye(3, size=SIZE)


@pytest.fixture(scope="session")
def shut():
    return render_eye(3, size=SIZE, closed=True).image
