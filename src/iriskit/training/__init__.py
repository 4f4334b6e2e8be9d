"""Train the network and the boundary detectors. No other part of iriskit imports torch."""
