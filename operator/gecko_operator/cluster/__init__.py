"""Reads the cluster from the API server, and writes plans to it."""
