"""Scores the timed runs, and writes the tables and plots."""
