"""The scoreboard behind `make score`, and what prepares its data. See docs/benchmarks.md."""
