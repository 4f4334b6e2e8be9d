"""Time matching beside open-iris's matcher, run by the Python that is named. Prints Markdown.

The templates are random. The gallery of a million takes 4 GB of the temporary folder.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from inputs import template
from timing import seconds

import iriskit
from iriskit.parallel.threads import usable_cores
from iriskit.recognition.template import SIZE

PEOPLE = 1_000_000
THEIRS = """
import timeit, iris, numpy as np
rng = np.random.default_rng(0)
def template():  # of the size that the default pipeline gives
    codes, masks = ([rng.random((16, 256, 2)) < p for _ in range(2)] for p in (0.5, 0.8))
    return iris.IrisTemplate(iris_codes=codes, mask_codes=masks, iris_code_version="v0.1")
matcher, a, b = iris.HammingDistanceMatcher(), template(), template()
print(np.median(timeit.repeat(lambda: matcher.run(a, b), number=20, repeat=9)) / 20)
"""


def main(python, folder):
    theirs = float(subprocess.run([python, "-c", THEIRS], capture_output=True, check=True).stdout)
    some = [template() for _ in range(2000)]
    rows = {
        "open-iris's `HammingDistanceMatcher`": theirs,
        "`compare`": seconds(lambda: iriskit.compare(*some[:2]), 200),
        "`distances`, 200 by 2,000, one thread": seconds(
            lambda: iriskit.distances(some[:200], some, threads=1), 5
        )
        / 4e5,
    }
    with iriskit.Gallery(folder / "people.db") as gallery:
        gallery.add((str(number), template()) for number in range(PEOPLE))
        first = seconds(lambda: gallery.identify(some[0]), 1)
        title = f"`identify` among {PEOPLE:,}, {usable_cores()} cores"
        rows[title] = seconds(lambda: gallery.identify(some[0]), 5) / PEOPLE
    print("| task | microseconds a pair | times open-iris's speed |\n| --- | ---: | ---: |")
    for title, taken in rows.items():
        print(f"| {title} | {1e6 * taken:,.2f} | {theirs / taken:,.0f} |")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # as Linux counts it
    print(f"\nFirst search: {first:.0f} s. Memory: {peak / SIZE / PEOPLE:.2f} times the templates.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
