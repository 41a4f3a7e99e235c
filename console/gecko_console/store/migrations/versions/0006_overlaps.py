"""The crossings that two owners of a stream may both have seen."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("claims", sa.Column("settled_s", sa.Double))
    # These owners' first crossings were not noted, so their fences must stay where they are.
    op.execute("UPDATE claims SET settled_s = time_s")
    op.create_table(
        "overlap_crossings",
        sa.Column("binding_uid", sa.String, primary_key=True),
        sa.Column("epoch", sa.Integer, primary_key=True),
        sa.Column("id", sa.String, primary_key=True),
        *(sa.Column(name, sa.String) for name in ("namespace", "camera")),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("time_s", sa.Double, nullable=False),
        sa.Column("is_fenced", sa.Boolean, nullable=False),
        sa.Column("repeats", sa.String),
    )
    op.create_index("overlap_crossings_by_time", "overlap_crossings", ["binding_uid", "time_s"])
