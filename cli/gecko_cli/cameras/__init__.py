"""Helps to add cameras: `gecko import` and `gecko probe`."""
