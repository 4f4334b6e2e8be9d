"""The maps that labels can supervise. Each is a product of the network's nested outputs."""

from iriskit.models.weights import SIGHTINGS

CLASSES = ("background", "sclera", "iris", "pupil")  # the paper's four, which sum to one
DISCS = ("limbus_disc", "pupil_disc")  # whole, as ellipses label them
GEOMETRY = (*CLASSES, *DISCS, "usable")  # scored with the geometry head's loss
NOISE = ("eyelashes", "reflections")  # scored with the noise head's
PLANES = (*GEOMETRY, *NOISE)
TARGETS = (*PLANES, *SIGHTINGS)  # in the order of a batch's targets
