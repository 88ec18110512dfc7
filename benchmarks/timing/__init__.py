"""Timings, which need an idle machine and so are no part of `make score`."""
