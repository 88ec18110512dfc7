"""Writes the benchmarks' data from git copies of its sources. None of it may be committed."""
