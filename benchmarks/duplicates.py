"""Time `Gallery.duplicates` on random templates, of which some are planted twice. Prints Markdown.

duplicates.py [TEMPLATES]

There are 100,000 unless a number is given. The gallery takes 4 KB of the temporary folder for each.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

from inputs import template
from markdown_table import print_header, print_row

import iriskit
from iriskit.parallel.threads import usable_cores

TEMPLATES = 100_000
PLANTED = 100  # eyes that are enrolled under a second name
NEWCOMERS = 10  # names, for the search that follows an enrolment


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # as Linux counts it


def entries(count):
    """The planted eyes come first and last, so that their pairs span the gallery."""
    planted = [template() for _ in range(PLANTED)]
    for number, eye in enumerate(planted):
        yield f"first {number}", eye
    for number in range(count - 2 * PLANTED):
        yield str(number), template()
    for number, eye in enumerate(planted):
        yield f"again {number}", eye


def print_search(gallery, title, names, planted):
    before = peak_megabytes()
    start = time.perf_counter()
    found = {frozenset(pair) for *pair, _ in gallery.duplicates(names=names)}
    taken = time.perf_counter() - start
    expected = {frozenset([f"first {number}", f"again {number}"]) for number in range(planted)}
    print_row(
        title,
        f"{taken:,.2f}",
        f"{len(found & expected)} of {planted}",
        str(len(found - expected)),
        f"{before:,.0f}",
        f"{peak_megabytes():,.0f}",
    )


def main(count, folder):
    with iriskit.Gallery(folder / "people.db") as gallery:
        gallery.add(entries(count))
        gallery.duplicates(names=["first 0"])  # loads the gallery, and the compiled code
        print(f"{count:,} templates, {usable_cores()} cores\n")
        print_header("names", "seconds", "planted pairs", "other pairs", "MB before", "MB at peak")
        newcomers = [f"again {number}" for number in range(NEWCOMERS)]
        print_search(gallery, str(NEWCOMERS), newcomers, NEWCOMERS)
        print_search(gallery, "all", None, PLANTED)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if len(sys.argv) > 1 else TEMPLATES, Path(scratch))
