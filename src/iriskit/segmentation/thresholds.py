"""The thresholds on `Eye.confidence`, which decide whether an engine reports an eye.

Confidence runs from 0 to 1, but each engine measures its own kind, so the values of two engines do
not compare. All were chosen by trial.
"""

# neural: the logits of its sightings decide whether there is an eye, and a pupil.
NEURAL_OPEN_LOGIT = 3.4  # just over what things got that only look like an eye
NEURAL_SHUT_LOGIT = 1.5
NEURAL_EXPECTED_LOGIT = 0.0  # where an eye was a frame ago, or where its twin puts it
NEURAL_WITHOUT_PUPIL_LOGIT = 5.5  # of a close look at an open eye whose pupil does not show
NEURAL_DOUBT = 1.0  # within this of its threshold, an eye is also looked at in a mirror
NEURAL_LIMBUS_LOGIT = 2.0  # the rim of a rodent's globe can get nearly this
NEURAL_CLEAR_PUPIL_LOGIT = 3.0  # such a pupil needs nothing else
NEURAL_SMALL_PUPIL_LOGIT = 2.0  # for one too small to have its edge checked in the image
NEURAL_FAINT_PUPIL_LOGIT = -2.0  # for one whose edge the image confirms
NEURAL_PUPIL_CONFIDENCE = 0.48  # that the eye must have with a pupil that is not clear
NEURAL_FAINT_PUPIL_CONFIDENCE = 0.87  # the same, where the pupil's logit is under zero
NEURAL_SIGHTED_MIN_CONFIDENCE = 0.4  # the IoU that the network expects of its mask

# neural, without sightings: that IoU alone decides.
NEURAL_MIN_CONFIDENCE = 0.6  # what it found below this was mostly wrong, or no eye
NEURAL_SURE_CONFIDENCE = 0.8  # an eye below this is doubtful, and must also show when mirrored
NEURAL_MIRRORED_MIN_CONFIDENCE = 0.45  # in that mirrored view

# boundary: the detectors' support along the two outlines.
BOUNDARY_MIN_CONFIDENCE = 0.4
BOUNDARY_SUPPORTED_CONFIDENCE = 0.6  # from here, an uneven ring passes if its limbus has an edge
BOUNDARY_SURE_CONFIDENCE = 0.75  # after an eye this sure, only strong candidates are still tried

# pushpull: how well the springs agree, and how clear the steps in brightness are.
PUSHPULL_MIN_CONFIDENCE = 0.3
