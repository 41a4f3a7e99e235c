"""Checks a site before it is deployed: `gecko validate`, `gecko plan` and `gecko profile`."""
