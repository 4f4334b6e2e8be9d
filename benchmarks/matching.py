"""Time matching beside open-iris's matcher, run by the Python that is named. Prints Markdown.

The templates are random. The gallery of a million takes 4 GB of the temporary folder.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from inputs import template
from markdown_table import print_header, print_row
from timing import seconds

import iriskit
from iriskit.parallel.threads import usable_cores
from iriskit.recognition.encoder import DEFAULT_ENCODER, load_encoder

SIZE = load_encoder(DEFAULT_ENCODER).shape.size  # of a template, in bytes
PEOPLE = 1_000_000  # in the gallery, with one template each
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
    references = [template() for _ in range(2000)]
    probes = references[:200]
    one_pair = seconds(lambda: iriskit.compare(references[0], references[1]), repeats=200)
    all_pairs = seconds(lambda: iriskit.distances(probes, references, threads=1), repeats=5)
    seconds_a_pair = {
        "open-iris's `HammingDistanceMatcher`": theirs,
        "`compare`": one_pair,
        "`distances`, 200 by 2,000, one thread": all_pairs / (len(probes) * len(references)),
    }
    with iriskit.Gallery(folder / "people.db") as gallery:
        gallery.add((str(number), template()) for number in range(PEOPLE))
        first = seconds(lambda: gallery.identify(probes[0]), repeats=1)
        title = f"`identify` among {PEOPLE:,}, {usable_cores()} cores"
        seconds_a_pair[title] = seconds(lambda: gallery.identify(probes[0]), repeats=5) / PEOPLE
    print_header("task", "microseconds a pair", "times open-iris's speed")
    for title, taken in seconds_a_pair.items():
        print_row(title, f"{1e6 * taken:,.2f}", f"{theirs / taken:,.0f}")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # as Linux counts it
    print(f"\nFirst search: {first:.0f} s. Memory: {peak / SIZE / PEOPLE:.2f} times the templates.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
