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
    sa.Column("visit", sa.String),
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
    sa.Column("settled_s", sa.Double),  # null until the owner has shipped something that it watched
)

overlap_crossings = sa.Table(
    "overlap_crossings",
    metadata,
    sa.Column("binding_uid", sa.String, primary_key=True),
    sa.Column("epoch", sa.Integer, primary_key=True),
    sa.Column("id", sa.String, primary_key=True),
    *(sa.Column(name, sa.String) for name in ("namespace", "camera")),
    sa.Column("kind", sa.String, nullable=False),
    sa.Column("time_s", sa.Double, nullable=False),
    sa.Column("is_fenced", sa.Boolean, nullable=False),
    sa.Column("repeats", sa.String),
)

_PLACE = "namespace", "camera", "query", "place", "shape"

places = sa.Table(
    "places",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    *(sa.Column(name, sa.String, nullable=False) for name in (*_PLACE, "directions")),
)

series = sa.Table(
    "series",
    metadata,
    sa.Column("id", sa.Integer, primary_key=True),
    sa.Column("place_id", sa.Integer, nullable=False),
    *(sa.Column(name, sa.String, nullable=False) for name in ("kind", "direction", "label")),
    sa.Column("total", sa.BigInteger, nullable=False),
)

buckets = sa.Table(
    "buckets",
    metadata,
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

watches = sa.Table(
    "watches",
    metadata,
    sa.Column("place_id", sa.Integer, primary_key=True),
    sa.Column("part", sa.SmallInteger, primary_key=True),
    sa.Column("recording", sa.String, primary_key=True),
    sa.Column("start_s", sa.Double, nullable=False),
    sa.Column("end_s", sa.Double, primary_key=True),
    sa.Column("dated_s", sa.Double, nullable=False),
)

transits = sa.Table(
    "transits",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("stored_s", sa.Double, nullable=False),
)

traces = sa.Table(
    "traces",
    metadata,
    sa.Column("place_id", sa.Integer, primary_key=True),
    sa.Column("start_s", sa.BigInteger, primary_key=True),
    sa.Column("body", sa.Text, nullable=False),
)

seen = sa.Table(
    "seen",
    metadata,
    sa.Column("visit", sa.String, primary_key=True),
    sa.Column("user", sa.String, primary_key=True),
)

verdicts = sa.Table(
    "verdicts",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("visit", sa.String, nullable=False, unique=True),
    *(sa.Column(name, sa.String, nullable=False) for name in ("namespace", "camera")),
    sa.Column("event_s", sa.Double, nullable=False),
    sa.Column("time_s", sa.Double, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
)

erasures = sa.Table(
    "erasures",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    *(sa.Column(name, sa.String, nullable=False) for name in ("namespace", "camera")),
    sa.Column("time_s", sa.Double, nullable=False),
    sa.Column("due_s", sa.Double),
    sa.Column("body", sa.Text, nullable=False),
)

refused_clips = sa.Table(
    "refused_clips",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("namespace", sa.String, primary_key=True),
    sa.Column("time_s", sa.Double, nullable=False),
)

views = sa.Table(
    "views",
    metadata,
    sa.Column("visit", sa.String, primary_key=True),
    *(sa.Column(name, sa.String, nullable=False) for name in ("namespace", "camera")),
    sa.Column("time_s", sa.Double, nullable=False),
    sa.Column("quality", sa.Double),  # null if its picture is an event's snapshot
    sa.Column("picture", sa.String, nullable=False),
    sa.Column("sighting", sa.Text, nullable=False),
    sa.Column("vector_id", sa.BigInteger),
)

vectors = sa.Table(
    "vectors",
    metadata,
    sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    sa.Column("vector", sa.LargeBinary, nullable=False),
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
    sa.Index("places_by_name", *(places.c[name] for name in _PLACE), unique=True),
    sa.Index("series_by_place", series.c.place_id),
    sa.Index("transits_by_time", transits.c.stored_s),
    sa.Index("traces_by_time", traces.c.start_s),
    sa.Index("events_by_visit", events.c.visit),
    sa.Index("views_by_vector", *views.c["vector_id", "time_s", "namespace", "visit"]),
    sa.Index("views_by_camera", *views.c["namespace", "camera", "time_s", "vector_id"]),
    sa.Index(
        "overlap_crossings_by_time", overlap_crossings.c.binding_uid, overlap_crossings.c.time_s
    ),
)
