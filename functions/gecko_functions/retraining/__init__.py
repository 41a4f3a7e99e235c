"""Trains models on cameras' examples, and checks them before and after they serve (§III-D)."""
