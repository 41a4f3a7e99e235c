"""Filters by zone and type, the media's ledger, sinks' cursors, and the journal."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_INDEXES = {
    "time": "time_s seq namespace query camera label zone type",
    "namespace": "namespace time_s seq query camera label zone type",
    "query": "query time_s seq namespace camera label zone type",
    "camera": "camera time_s seq namespace query label zone type",
    "label": "label time_s seq namespace query camera zone type",
    "zone": "zone time_s seq namespace query camera label type",
    "type": "type time_s seq namespace query camera label zone",
}
_USUAL_SNAPSHOT_BYTES = 50_000


def upgrade() -> None:
    op.add_column("events", sa.Column("zone", sa.String))
    op.add_column("events", sa.Column("type", sa.String))
    for name in ("time", "query", "camera"):
        op.drop_index(f"events_by_{name}")
    op.create_table(
        "media",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("namespace", sa.String, primary_key=True),
        sa.Column("time_s", sa.Double, nullable=False),
        sa.Column("bytes", sa.Integer, nullable=False),
    )
    op.create_table(
        "cursors",
        sa.Column("sink", sa.String, primary_key=True),
        sa.Column("seq", sa.BigInteger, nullable=False),
        sa.Column("lost_s", sa.Double),
    )
    op.create_table(
        "happenings",
        sa.Column("time_s", sa.Double, nullable=False),
        sa.Column("namespace", sa.String),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "accuracy",
        sa.Column("time_s", sa.Double, nullable=False),
        sa.Column("namespace", sa.String, nullable=False),
        sa.Column("query", sa.String, nullable=False),
        sa.Column("f1", sa.Double, nullable=False),
        sa.Column("frames", sa.Integer, nullable=False),
    )
    op.create_table(
        "state",
        sa.Column("key", sa.String, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    _fill_in(op.get_bind())
    for name, columns in _INDEXES.items():
        op.create_index(f"events_by_{name}", "events", columns.split())
    for table in ("media", "happenings", "accuracy"):
        op.create_index(f"{table}_by_time", table, ["time_s"])


def _fill_in(db: sa.Connection) -> None:
    page = sa.text(
        "SELECT seq, time_s, namespace, body FROM events WHERE seq > :seq ORDER BY seq LIMIT 5000"
    )
    last = 0
    while rows := db.execute(page, {"seq": last}).all():
        for last, time_s, namespace, body in rows:
            event = json.loads(body)
            data, kind = event["data"], event["type"].removeprefix("video.gecko.")
            db.execute(
                sa.text("UPDATE events SET zone = :zone, type = :type WHERE seq = :seq"),
                {"zone": data.get("zone") or data.get("line"), "type": kind, "seq": last},
            )
            if name := data.get("snapshot"):
                db.execute(
                    sa.text(
                        "INSERT INTO media VALUES (:name, :namespace, :time_s, :bytes) ON CONFLICT DO NOTHING"
                    ),
                    {
                        "name": name,
                        "namespace": namespace,
                        "time_s": time_s,
                        "bytes": _USUAL_SNAPSHOT_BYTES,
                    },
                )
    db.execute(sa.text("INSERT INTO state VALUES ('last_seq', :seq)"), {"seq": str(last)})
