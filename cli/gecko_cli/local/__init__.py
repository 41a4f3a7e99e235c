"""Runs queries and learning on this machine, with no cluster."""
