"""Decides which model each stream runs, and when a model is retrained (§III-B, §III-D)."""
