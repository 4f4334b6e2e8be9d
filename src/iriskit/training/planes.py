"""The maps that labels can supervise. Each is a product of the network's nested outputs."""

CLASSES = ("background", "sclera", "iris", "pupil")  # the paper's four, which sum to one
DISCS = ("limbus_disc", "pupil_disc")  # whole, as ellipses label them
GEOMETRY = (*CLASSES, *DISCS, "usable")
NOISE = ("eyelashes", "reflections")
PLANES = (*GEOMETRY, *NOISE)
