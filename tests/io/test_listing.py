from iriskit.io.listing import find_images


def test_a_folder_is_searched_once_and_without_hidden_files(tmp_path):
    for name in ("b.PNG", "a/c.jpg", "notes.txt", ".d.png", ".git/e.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert [path.name for path in find_images(tmp_path)] == ["c.jpg", "b.PNG"]


def test_records_are_listed_even_if_damaged_but_not_what_only_shares_their_suffix(tmp_path):
    for name in ("a.iso", "b.ISO2011", "c.iir"):
        (tmp_path / name).write_bytes(b"II")
    (tmp_path / "disk.iso").write_bytes(bytes(0x8000) + b"\x01CD001\x01")
    (tmp_path / "face.iso").write_bytes(b"FAC\x00030\x00")
    assert [path.name for path in find_images(tmp_path)] == ["a.iso", "b.ISO2011", "c.iir"]


def test_a_gzipped_volume_is_counted_as_unreadable(tmp_path, cli):
    (tmp_path / "scan.nii.gz").touch()
    (tmp_path / "notes.gz").touch()
    assert "(1 .nii.gz)" in cli("segment", tmp_path, "--out", tmp_path / "out").stderr
