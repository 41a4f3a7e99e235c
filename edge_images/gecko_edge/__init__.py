"""The model pod: one detector that serves many streams.

A frame's way: `ingest` reads packets, `sampling` decodes the few frames worth analysing,
`inference` takes turns on the model, `analyser` tracks objects and applies `rules`, and `ownership`
publishes the events. `stream` joins those for one camera, `engine` holds the streams, and `pod`
connects the engine to a cluster.
"""
