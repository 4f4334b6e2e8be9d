from iriskit.io.listing import find_images


def test_a_folder_is_searched_once_and_without_hidden_files(tmp_path):
    for name in ("b.PNG", "a/c.jpg", "notes.txt", ".d.png", ".git/e.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert [path.name for path in find_images(tmp_path)] == ["c.jpg", "b.PNG"]
