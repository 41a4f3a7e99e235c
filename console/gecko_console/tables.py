"""The store's tables as they are today. A test holds them to the migrations."""

import sqlalchemy as sa

metadata = sa.MetaData()

events = sa.Table(
    "events",
    metadata,
    sa.Column("seq", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("time_s", sa.Double, nullable=False),
    sa.Column("namespace", sa.String, nullable=False),
    sa.Column("query", sa.String, nullable=False),
    sa.Column("camera", sa.String, nullable=False),
    sa.Column("label", sa.String),
    sa.Column("body", sa.Text, nullable=False),
    sa.Index("events_by_time", "time_s"),
    sa.Index("events_by_query", "query", "time_s"),
    sa.Index("events_by_camera", "camera", "time_s"),
)

checkpoints = sa.Table(
    "checkpoints",
    metadata,
    sa.Column("binding_uid", sa.String, primary_key=True),
    sa.Column("body", sa.Text, nullable=False),
)

claims = sa.Table(
    "claims",
    metadata,
    sa.Column("binding_uid", sa.String, primary_key=True),
    sa.Column("epoch", sa.Integer, primary_key=True),
    sa.Column("time_s", sa.Double, nullable=False),
    sa.Column("inherited_tracks", sa.JSON, nullable=False),
)
