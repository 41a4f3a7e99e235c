"""The snapshots and clips that go with events."""
