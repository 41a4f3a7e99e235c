"""The model pod: one detector that serves many streams.

A frame's way: `ingest` reads packets, `sampling` decodes the few frames worth analysing, `runtime`
gives them turns on the model, `analysis` tracks objects and applies rules, and `media` adds a
snapshot and a clip to each event. `learning` collects examples, and `pod` connects it all to a cluster.
"""
