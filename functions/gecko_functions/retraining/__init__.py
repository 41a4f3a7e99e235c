"""Retrains a model on a camera's examples, and checks it before and after it serves (§III-D)."""
