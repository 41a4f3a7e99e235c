"""Decides which pod serves each stream, and moves streams between pods (§III-B, §III-C)."""
