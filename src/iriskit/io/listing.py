"""Find the images and videos below a folder."""

import os
from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path

# Of ISO/IEC 19794-6 records: MOSIP's, NIST's two, and the format's own identifier.
RECORD_SUFFIXES = frozenset({".iso", ".iso2005", ".iso2011", ".iir"})
# Of images. Those at the end cannot be read, but such a file deserves an error rather than silence.
SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".dib", ".tif", ".tiff", ".webp", ".gif"}
    | {".pgm", ".ppm", ".pnm", ".pbm", ".pfm", ".jp2", ".j2k", ".jpf", ".jpx", ".j2c"}
    | RECORD_SUFFIXES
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
    {".dcm", ".dicom", ".ima", ".nii", ".nii.gz", ".nrrd", ".mha", ".e2e", ".fda"}  # medical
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

# What else is called .iso, by an offset and the bytes there.
_NO_IRIS_RECORDS = (
    (0x8001, (b"CD001", b"BEA01")),  # disk images: ISO 9660, and UDF
    (0, (b"FAC\0", b"FIR\0", b"FMR\0")),  # records of faces, fingers and minutiae
)
_HEADER_BYTES = 0x8006  # reach to the end of the furthest of those


def suffix_of(path: Path) -> str:
    """In lower case, and for a gzipped file with the one before it: ".nii.gz"."""
    suffix = path.suffix.lower()
    return Path(path.stem).suffix.lower() + suffix if suffix == ".gz" else suffix


def walk(
    folder: Path, suffixes: Set[str], *, in_order: bool = True, skip_marker: str | None = None
) -> Iterator[Path]:
    """The files below a folder that have one of these suffixes, and folders that cannot be listed.

    Hidden ones are passed over, and so are disk images, and subfolders that hold a file named
    `skip_marker`. Without `in_order`, no folder's names are held in memory.
    """

    def below(folder: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
        try:
            for path in _visible_children(folder, in_order=in_order):
                if not os.path.isdir(path):  # noqa: PTH112 (it never raises)
                    if suffix_of(path) in suffixes and not _only_named_as_record(path):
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


def _only_named_as_record(path: Path) -> bool:
    """Whether it is known to be something else. A damaged record is not: that deserves an error."""
    if suffix_of(path) not in RECORD_SUFFIXES:
        return False
    with suppress(OSError):
        if path.is_file():  # opening a pipe could take for ever
            with path.open("rb") as file:
                start = file.read(_HEADER_BYTES)
            return any(start.startswith(marks, offset) for offset, marks in _NO_IRIS_RECORDS)
    return False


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
