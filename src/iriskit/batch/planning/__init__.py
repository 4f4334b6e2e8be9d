"""Decide what a run has left to do in a folder, or refuse it before anything is touched."""
