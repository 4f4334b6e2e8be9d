from iriskit.datasets.mask_files import read_label_masks


def test_the_mask_of_an_eye_without_a_limbus_labels_no_iris(eye, without, tmp_path):
    without("limbus", eye).save(tmp_path / "mask.png")
    masks = read_label_masks(tmp_path / "mask.png", eye.masks.shape)
    assert masks.keys() - {"eyelashes", "reflections"} == {"pupil"}
