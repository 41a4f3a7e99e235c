"""Talks to Gecko in a cluster: to its console over HTTP, and to its Helm release through kubectl."""
