import numpy as np

from iriskit.visualization.contact_sheet import ContactSheet


def test_large_pictures_are_shrunk_to_fit_the_sheet():
    sheet = ContactSheet(2)
    sheet.add(np.full((100, 8192, 3), 10, np.uint8))
    sheet.add(np.full((20, 30, 3), 20, np.uint8))
    picture = sheet.picture()
    assert picture.shape == (25, 4096, 3)
    assert np.count_nonzero(picture[..., 0] == 20) == 20 * 30


def test_a_single_picture_keeps_its_size():
    sheet = ContactSheet(1)
    sheet.add(np.zeros((100, 8192, 3), np.uint8))
    assert sheet.picture().shape == (100, 8192, 3)
