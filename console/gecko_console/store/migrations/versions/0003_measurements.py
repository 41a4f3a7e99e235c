"""Measurements for reports."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    names = "namespace", "camera", "query", "place", "shape"
    op.create_table(
        "places",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.String, nullable=False) for name in (*names, "directions")),
    )
    op.create_table(
        "series",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("place_id", sa.Integer, nullable=False),
        *(sa.Column(name, sa.String, nullable=False) for name in ("kind", "direction", "label")),
        sa.Column("total", sa.BigInteger, nullable=False),
    )
    op.create_table(
        "buckets",
        sa.Column("kind", sa.SmallInteger, primary_key=True),
        sa.Column("width_s", sa.SmallInteger, primary_key=True),
        sa.Column("start_s", sa.BigInteger, primary_key=True),
        sa.Column("series_id", sa.Integer, primary_key=True),
        sa.Column("bin", sa.SmallInteger, primary_key=True),
        sa.Column("count", sa.Integer, nullable=False),
        sa.Column("total", sa.Double, nullable=False),
        sa.Column("peak", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "watches",
        sa.Column("place_id", sa.Integer, primary_key=True),
        sa.Column("part", sa.SmallInteger, primary_key=True),
        sa.Column("recording", sa.String, primary_key=True),
        sa.Column("start_s", sa.Double, nullable=False),
        sa.Column("end_s", sa.Double, primary_key=True),
        sa.Column("dated_s", sa.Double, nullable=False),
    )
    op.create_table(
        "transits",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("stored_s", sa.Double, nullable=False),
    )
    op.create_table(
        "traces",
        sa.Column("place_id", sa.Integer, primary_key=True),
        sa.Column("start_s", sa.BigInteger, primary_key=True),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_index("places_by_name", "places", list(names), unique=True)
    op.create_index("series_by_place", "series", ["place_id"])
    op.create_index("transits_by_time", "transits", ["stored_s"])
    op.create_index("traces_by_time", "traces", ["start_s"])
