"""The release. Results of one are never mixed with those of another."""

VERSION = "0.5.0"
