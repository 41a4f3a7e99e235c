"""Chooses the model that should do best on a scene (§III-B)."""
