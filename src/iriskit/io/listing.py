"""Find the images and videos below a folder."""

import os
from collections.abc import Iterator, Set
from pathlib import Path

# Of images. Those at the end cannot be read, but such a file deserves an error rather than silence.
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".dib", ".tif", ".tiff", ".webp", ".gif"}
    | {".pgm", ".ppm", ".pnm", ".pbm", ".pfm", ".jp2", ".j2k", ".jpf", ".jpx", ".j2c"}
    | {".heic", ".heif", ".hif", ".avif", ".dng"}
)
# Of the containers and bare streams that `video` lets FFmpeg open.
VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv", ".ogv"}
    | {".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".mxf", ".y4m"}
    | {".h264", ".264", ".h265", ".hevc", ".mjpeg", ".mjpg"}
)
# Pictures and videos that get no row, and are only counted.
UNSUPPORTED_SUFFIXES = frozenset(
    {".dcm", ".dicom", ".ima", ".nii", ".nrrd", ".mha", ".e2e", ".fda"}  # medical
    | {".raw", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".orf"}  # camera raw
    | {".raf", ".rw2", ".pef", ".srw", ".x3f", ".3fr", ".iiq", ".rwl"}
    | {".svg", ".eps", ".psd", ".psb", ".xcf", ".emf", ".wmf"}  # drawings
    | {".exr", ".hdr", ".jxl", ".jxr", ".jls", ".tga", ".pcx", ".qoi", ".dds", ".dpx"}  # pictures
    | {".sgi", ".ras", ".pam", ".mpo", ".apng", ".fits"}
    | {".czi", ".nd2", ".lif", ".lsm", ".oib", ".oif", ".oir", ".vsi", ".ims"}  # microscopes
    | {".zvi", ".stk", ".svs", ".ndpi", ".btf", ".dm3", ".dm4"}
    | {".seq", ".cine", ".mraw", ".ser", ".fmf", ".ufmf", ".dcimg"}  # high-speed cameras
    | {".r3d", ".braw", ".vob", ".dv", ".m2v", ".3g2", ".f4v", ".rm", ".rmvb", ".divx"}  # videos
    | {".qt", ".ivf", ".yuv", ".mj2", ".dav"}
)


def walk(
    folder: Path, suffixes: Set[str], *, in_order: bool = True, skip_marker: str | None = None
) -> Iterator[Path]:
    """The files below a folder that have one of these suffixes, and folders that cannot be listed.

    Hidden ones are passed over, and so are subfolders that hold a file named `skip_marker`. Without
    `in_order`, no folder's names are held in memory.
    """

    def below(folder: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
        try:
            for path in _visible_children(folder, in_order=in_order):
                if not os.path.isdir(path):  # noqa: PTH112 (it never raises)
                    if path.suffix.lower() in suffixes:
                        yield path
                    continue
                if skip_marker and os.path.lexists(path / skip_marker):
                    continue
                target = path.resolve()
                links_back_up = any(ancestor.is_relative_to(target) for ancestor in ancestors)
                if not links_back_up:
                    yield from below(path, (*ancestors, target))
        except OSError:
            yield folder

    return below(folder, (folder.resolve(),))


def _visible_children(folder: Path, *, in_order: bool) -> Iterator[Path]:
    with os.scandir(folder) as entries:
        names = (entry.name for entry in entries if not entry.name.startswith("."))
        for name in sorted(names) if in_order else names:
            yield folder / name


def find_images(folder: Path, suffixes: Set[str] = SUFFIXES) -> Iterator[Path]:
    """As `walk`, but a folder that cannot be listed is an error."""
    for path in walk(folder, suffixes):
        cannot_be_listed = path.is_dir() or path == folder
        if cannot_be_listed:
            os.scandir(path).close()  # for its error
        yield path
