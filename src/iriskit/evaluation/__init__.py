"""Score segmentation and recognition against labelled images."""
