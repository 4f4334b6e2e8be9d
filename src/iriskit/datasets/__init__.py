"""Read labelled eye images, with a module for each layout; `layouts` tells which it is."""
