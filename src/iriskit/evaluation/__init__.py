"""Score a segmenter against labelled images."""
