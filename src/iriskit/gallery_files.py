"""A gallery's export: JSON lines, of the format, of each template and of their count."""

import base64
import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from iriskit.atomic import replacing
from iriskit.errors import InvalidFile, require_version
from iriskit.recognition.template import Template

FORMAT_VERSION = 1


def write_entries(path: Path, entries: Iterable[tuple[str, Template]]) -> int:
    if path.exists():
        raise InvalidFile(f"{path} exists, and data is never written over. Choose another name.")
    count = 0
    with replacing(path, private=True) as draft, draft.open("w", encoding="ascii") as file:
        print(json.dumps({"iriskit": "gallery", "format_version": FORMAT_VERSION}), file=file)
        for name, template in entries:
            entry = {
                "name": name,
                "encoder": template.encoder,
                "crc32": zlib.crc32(template.bits),
                "bits": base64.b64encode(template.bits).decode(),
            }
            print(json.dumps(entry), file=file)
            count += 1
        print(json.dumps({"templates": count}), file=file)
    return count


def read_entries(path: Path) -> Iterator[tuple[str, Template]]:
    """Each name and template. A file that was cut short raises at its end."""
    number, counted, is_whole = 1, 0, False
    try:
        with path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, start=1):
                entry = json.loads(line) if line.strip() else {}
                if "format_version" in entry:
                    require_version(path, entry["format_version"], FORMAT_VERSION)
                elif "templates" in entry:
                    if entry["templates"] != counted:
                        raise InvalidFile(
                            f"{path} holds {counted} templates, but line {number} counts "
                            f"{entry['templates']}. If you took some out, change that count too."
                        )
                    counted, is_whole = 0, True
                elif entry:
                    counted, is_whole = counted + 1, False
                    bits = base64.b64decode(entry["bits"], validate=True)
                    if zlib.crc32(bits) != entry["crc32"]:
                        raise ValueError("its bits have changed")
                    yield entry["name"], Template(entry["encoder"], bits)
    except UnicodeDecodeError as error:
        raise InvalidFile(f"{path} is not UTF-8 text, as an exported gallery is.") from error
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise InvalidFile(f"{path}, line {number}: it is not as a gallery exports it.") from error
    if not is_whole:
        raise InvalidFile(f"{path} is cut short: its last line, the count, is missing.")
