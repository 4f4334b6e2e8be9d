"""Search with one eye and with both, and look for two people under one name. Prints Markdown.

both_eyes.py CORPUS [SPLIT...]

The split is `test` unless others are named. Half of a set's people are enrolled, with the first
picture of each eye, and everyone's later pictures are searched for. Then the halves change places.
"""

import itertools
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from markdown_table import print_header, print_row

import iriskit
from iriskit.datasets.layouts import read_dataset
from iriskit.parallel.threads import map_in_threads
from iriskit.recognition.threshold import FALSE_MATCH_RATE

SETS = ("lamp", "mmu2")
SIDES = {"l": "left", "r": "right"}  # by a sample's `eye`
LAX_RATE = 0.01  # at which a few thousand searches can show whether the rate is kept
PICTURES_ENROLLED = (1, 2, 5)  # of each eye, in the search for mixed names


def template_of(sample):
    """None for a picture that cannot be encoded, which then counts as a miss."""
    try:
        template = iriskit.encode(sample.image, threads=1)
    except (iriskit.EyeNotFound, iriskit.UnfitImage):
        return None
    return replace(template, side=SIDES[sample.eye])


def people_of(samples, templates):
    """For each person, their visits: the nth picture of the left eye with that of the right."""
    eyes = defaultdict(lambda: {side: [] for side in SIDES})
    for sample, template in zip(samples, templates, strict=True):
        eyes[sample.subject][sample.eye].append(template)
    people = {name: list(zip(own["l"], own["r"], strict=False)) for name, own in eyes.items()}
    return {name: visits for name, visits in people.items() if len(visits) > 1}


@contextmanager
def gallery_of(templates_by_name, rate=FALSE_MATCH_RATE):
    with (
        tempfile.TemporaryDirectory() as folder,
        iriskit.Gallery(Path(folder) / "people.db", false_match_rate=rate) as gallery,
    ):
        for name, templates in templates_by_name.items():
            gallery.add((name, template) for template in templates if template)
        yield gallery


def count_searches(people, rate, *, both_eyes):
    counts = Counter()
    for half in (0, 1):
        enrolled = {name: people[name][0] for name in list(people)[half::2]}
        with gallery_of(enrolled, rate) as gallery:
            for name, visits in people.items():
                searches = visits[1:] if both_eyes else [[t] for v in visits[1:] for t in v]
                for search in searches:
                    probes = [template for template in search if template]
                    named = {match.name for match in gallery.identify(probes)} if probes else set()
                    counts["searches"] += 1
                    counts["of the enrolled"] += name in enrolled
                    counts["found"] += name in named
                    counts["wrong"] += len(named - {name})
    return counts


def print_searches(sets):
    print_header(
        "set",
        "eyes",
        "searches",
        "of the enrolled, found",
        "wrong names",
        f"wrong names a search, at a rate of {LAX_RATE}",
    )
    for (name, people), both_eyes in itertools.product(sets.items(), (False, True)):
        counts = count_searches(people, FALSE_MATCH_RATE, both_eyes=both_eyes)
        lax = count_searches(people, LAX_RATE, both_eyes=both_eyes)
        print_row(
            f"`{name}`",
            "both" if both_eyes else "one",
            f"{counts['searches']:,}",
            f"{counts['found'] / counts['of the enrolled']:.2%}",
            str(counts["wrong"]),
            f"{lax['wrong'] / lax['searches']:.4f}",
        )


def flagged(templates_by_name):
    with gallery_of(templates_by_name) as gallery:
        return f"{len(gallery.mixed_names())} of {len(templates_by_name)}"


def print_mixed_names(sets):
    print_header("set", "pictures an eye", "one person", "with a stranger's picture", "two people")
    for (name, people), count in itertools.product(sets.items(), PICTURES_ENROLLED):
        alone = {}
        with_stray = {}
        together = {}
        for (person, visits), (_, strangers) in itertools.pairwise(people.items()):
            for start in range(0, min(len(visits), len(strangers)) - count + 1, count):
                own = list(itertools.chain(*visits[start : start + count]))
                foreign = list(itertools.chain(*strangers[start : start + count]))
                alone[f"{person} {start}"] = own
                with_stray[f"{person} {start}"] = [*own, foreign[0]]
                together[f"{person} {start}"] = own + foreign
        print_row(f"`{name}`", str(count), flagged(alone), flagged(with_stray), flagged(together))


def main(corpus, splits):
    chosen = [sample for sample in read_dataset(corpus, []) if sample.split in splits]
    sets = {}
    for name in SETS:
        samples = [sample for sample in chosen if sample.set == name]
        sets[name] = people_of(samples, map_in_threads(template_of, samples))
    print_searches(sets)
    print("\nNames that `mixed_names` flags:\n")
    print_mixed_names(sets)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or ["test"])
