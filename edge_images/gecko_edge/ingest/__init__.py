"""From a URL or a path to packets on a sound timeline, and from packets to frames."""
