"""A gallery's export: JSON lines, of the format, of each template and of their count."""

import base64
import json
import reprlib
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from iriskit.errors import InvalidFile, require_version
from iriskit.io.atomic import clear_stale_drafts, replacing
from iriskit.io.tables import MAX_LINE, bounded_lines
from iriskit.recognition.template import Template

FORMAT_VERSION = 3  # 2 added the side, and has a checksum of the whole line; 3 `is_side_seen`


def write_entries(path: Path, entries: Iterable[tuple[str, Template]]) -> int:
    clear_stale_drafts(path.parent)
    if path.exists():
        raise InvalidFile(f"{path} exists, and data is never written over. Choose another name.")
    count = 0
    with replacing(path, private=True) as draft, draft.open("w", encoding="ascii") as file:
        print(json.dumps({"iriskit": "gallery", "format_version": FORMAT_VERSION}), file=file)
        for name, template in entries:
            file.write(_line(path, name, template))
            count += 1
        print(json.dumps({"templates": count}), file=file)
    return count


def read_entries(path: Path) -> Iterator[tuple[str, Template]]:
    """Each name and template. A file that was cut short raises at its end."""
    number = 0
    counted = 0
    is_whole = False
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(bounded_lines(file, path), start=1):
                if not line.strip():
                    continue
                entry = json.loads(line)
                if "format_version" in entry:
                    require_version(path, entry["format_version"], FORMAT_VERSION)
                elif "templates" in entry:
                    if entry["templates"] != counted:
                        raise InvalidFile(
                            f"{path} holds {counted} templates, but line {number} counts "
                            f"{entry['templates']!r}. If you took some out, change that count too."
                        )
                    counted = 0
                    is_whole = True
                else:
                    counted += 1
                    is_whole = False
                    yield _parsed(f"{path}, line {number}", entry)
    except UnicodeDecodeError as error:
        raise InvalidFile(f"{path} is not UTF-8 text, as an exported gallery is.") from error
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise InvalidFile(f"{path}, line {number}: it is not as a gallery exports it.") from error
    if not is_whole:
        raise InvalidFile(f"{path} is cut short: its last line, the count, is missing.")


def _line(place: Path | str, name: str, template: Template) -> str:
    entry = {
        "name": name,
        "encoder": template.encoder,
        "side": template.side,
        "is_side_seen": template.is_side_seen,
        "crc32": _checksum(name, template),
        "bits": base64.b64encode(template.bits).decode(),
    }
    line = json.dumps(entry) + "\n"
    if len(line) > MAX_LINE:
        raise InvalidFile(
            f"{place}: the name {reprlib.repr(name)} does not fit in an export's line of "
            f"{MAX_LINE:,} characters. Enrol that person under a shorter one."
        )
    return line


def _parsed(place: str, entry: Any) -> tuple[str, Template]:
    name = entry["name"]
    bits = base64.b64decode(entry["bits"], validate=True)
    is_side_seen = entry.get("is_side_seen", False)
    template = Template(entry["encoder"], bits, entry.get("side"), is_side_seen=is_side_seen)
    # A line tells its own version, since exports may be joined. Version 1 checks only the bits.
    is_version_1 = "side" not in entry
    checksum = zlib.crc32(bits) if is_version_1 else _checksum(name, template)
    if entry["crc32"] != checksum:
        raise InvalidFile(
            f"{place}: its name or template has changed since it was exported. Export it again."
        )
    if not isinstance(name, str) or not name.strip():
        raise InvalidFile(f"{place}: a name is some text, not {reprlib.repr(name)}.")
    _line(place, name, template)  # what could not be exported again is not let in
    return name, template


def _checksum(name: str, template: Template) -> int:
    fields = [name, template.encoder, template.side]
    if template.is_side_seen:  # only then, so that a line of version 2 keeps its checksum
        fields.append("seen")
    return zlib.crc32(json.dumps(fields).encode() + template.bits)
