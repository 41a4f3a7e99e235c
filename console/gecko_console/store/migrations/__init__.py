"""The event store's Alembic migrations."""
