"""The operator: a thin driver of `gecko_core.planner`.

A query's way: `cluster.handlers` puts it in `cluster.cache`, `loop` plans, `cluster.writer` stores the
plan and creates the model pod, and `server.pod_sync` hands that pod its assignment.
"""
