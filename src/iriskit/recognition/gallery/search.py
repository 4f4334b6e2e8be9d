"""Search a whole gallery for one person."""

import numpy as np

from iriskit.recognition import matching
from iriskit.recognition.fusion import Probes
from iriskit.recognition.gallery.loaded import Loaded
from iriskit.recognition.gallery.names import name_of
from iriskit.recognition.matching import Match


def search(loaded: Loaded, probes: Probes) -> list[Match]:
    """One match for each name that has one, best first."""
    places = _candidates(loaded, probes)
    if places and probes.can_fuse:
        # The scan has passed over the weaker eye, so all of a candidate's templates are scored.
        places = loaded.places_of({loaded.key_at(place) for place in places})
    matches = [probes.match(own, name_of(key)) for key, own in loaded.by_name(places)]
    found = [match for match in matches if match.is_match]
    return sorted(found, key=lambda match: match.distance)


def _candidates(loaded: Loaded, probes: Probes) -> list[int]:
    """The places of the templates that could be the better eye of a match."""
    limit = probes.candidate_limit
    blocks = [block.bits for block in loaded.blocks]
    table = np.empty((1, len(loaded)), np.float32)
    is_candidate = np.zeros(len(loaded), bool)
    for probe in probes.templates:
        matching.scan([probe], blocks, table, limit=limit)
        is_candidate |= table[0] <= limit
    return np.flatnonzero(is_candidate).tolist()
