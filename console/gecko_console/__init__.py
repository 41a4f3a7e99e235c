"""The console: where events are kept, sent on, and looked at.

An event's way: `api.ingest` takes it from a pod, `store` keeps it, `delivery` sends it to its query's
sinks, and `api` shows it to whom `access` allows, in the page under `web`. `service` holds these
together, and keeps in step with the operator.
"""
