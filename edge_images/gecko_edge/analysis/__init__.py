"""Turns detections into tracks, and tracks into events. It has no threads, clock or I/O."""
