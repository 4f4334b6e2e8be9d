"""From a picture to its eyes, by any of three engines."""
