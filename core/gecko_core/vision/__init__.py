"""Detectors, the boxes that they give, and the features and scores that are computed from pictures."""
