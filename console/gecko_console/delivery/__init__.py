"""Sends events on to sinks: at least once, in the order of storing, and each sink at its own pace.

A sink's backlog is no copy. It is the stored events after the sink's cursor, so it survives a restart.
"""
