"""Training the network. This is the only part of iriskit that imports torch."""
