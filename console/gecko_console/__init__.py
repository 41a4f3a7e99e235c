"""The console: the event store and its HTTP routes."""
