"""Describes a plan to people: in the status of each resource, and in the console."""
