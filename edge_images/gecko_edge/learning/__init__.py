"""The pod's part in learning (§III-D): it notices drift, and mines examples."""
