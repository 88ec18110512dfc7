"""The `camcue` command."""
