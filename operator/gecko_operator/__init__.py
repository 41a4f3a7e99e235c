"""The operator: a thin driver of `gecko_core.planner`.

A query's way: `handlers` puts it in the `cache`, `loop` plans, `writer` stores the plan, `pods`
shapes the model pod, and `sync_server` hands that pod its assignment.
"""
