# `make score` fails beyond these, and `make floors` raises them. See docs/benchmarks.md.
