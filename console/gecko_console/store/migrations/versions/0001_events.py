"""Events, checkpoints and claims."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "events",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("id", sa.String, nullable=False, unique=True),
        sa.Column("time_s", sa.Double, nullable=False),
        sa.Column("namespace", sa.String, nullable=False),
        sa.Column("query", sa.String, nullable=False),
        sa.Column("camera", sa.String, nullable=False),
        sa.Column("label", sa.String),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("events_by_time", "events", ["time_s"])
    op.create_index("events_by_query", "events", ["query", "time_s"])
    op.create_index("events_by_camera", "events", ["camera", "time_s"])
    op.create_table(
        "checkpoints",
        sa.Column("binding_uid", sa.String, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "claims",
        sa.Column("binding_uid", sa.String, primary_key=True),
        sa.Column("epoch", sa.Integer, primary_key=True),
        sa.Column("time_s", sa.Double, nullable=False),
        sa.Column("inherited_tracks", sa.JSON, nullable=False),
    )
