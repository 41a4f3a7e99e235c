"""The store's tables as they are today. A test holds them to the migrations."""

import sqlalchemy as sa

_FILTERS = "namespace", "query", "camera", "label", "zone", "type"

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
    sa.Column("zone", sa.String),
    sa.Column("type", sa.String),
)

media = sa.Table(
    "media",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("namespace", sa.String, primary_key=True),
    sa.Column("time_s", sa.Double, nullable=False),
    sa.Column("bytes", sa.Integer, nullable=False),
)

cursors = sa.Table(
    "cursors",
    metadata,
    sa.Column("sink", sa.String, primary_key=True),
    sa.Column("seq", sa.BigInteger, nullable=False),
    sa.Column("lost_s", sa.Double),
)

happenings = sa.Table(
    "happenings",
    metadata,
    sa.Column("time_s", sa.Double, nullable=False),
    sa.Column("namespace", sa.String),
    sa.Column("body", sa.Text, nullable=False),
)

accuracy = sa.Table(
    "accuracy",
    metadata,
    sa.Column("time_s", sa.Double, nullable=False),
    sa.Column("namespace", sa.String, nullable=False),
    sa.Column("query", sa.String, nullable=False),
    sa.Column("f1", sa.Double, nullable=False),
    sa.Column("frames", sa.Integer, nullable=False),
)

state = sa.Table(
    "state",
    metadata,
    sa.Column("key", sa.String, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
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

# Each index of events holds every filter, so that whichever one a search uses, it reads only the
# rows that match.
indexes = (
    sa.Index("events_by_time", *(events.c[name] for name in ("time_s", "seq", *_FILTERS))),
    *(
        sa.Index(
            f"events_by_{first}",
            *(events.c[name] for name in (first, "time_s", "seq")),
            *(events.c[name] for name in _FILTERS if name != first),
        )
        for first in _FILTERS
    ),
    *(sa.Index(f"{each.name}_by_time", each.c.time_s) for each in (media, happenings, accuracy)),
)
