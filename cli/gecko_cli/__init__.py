"""The `gecko` command, and the single-machine runner."""
