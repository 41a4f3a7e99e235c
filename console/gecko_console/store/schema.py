"""Brings a database to today's tables. Alembic is slow to import, so only an older one needs it."""

import sqlalchemy as sa

from gecko_console.store import tables

REVISION = "0006"
"""The last of the migrations. A test holds it to them."""

# As Alembic makes it.
_version = sa.Table(
    "alembic_version",
    sa.MetaData(),
    sa.Column("version_num", sa.String(32), nullable=False),
    sa.PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


class UnknownRevisionError(Exception):
    """No migration of this release leads to the database's revision."""


def bring_up_to_date(db: sa.Connection) -> None:
    if not sa.inspect(db).has_table(_version.name):
        _create(db)
    elif db.scalar(_version.select()) != REVISION:
        migrate(db)


def migrate(db: sa.Connection, revision: str = "head") -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", "gecko_console.store:migrations")
    try:
        command.upgrade(config, revision)
    except CommandError:
        raise UnknownRevisionError from None


def _create(db: sa.Connection) -> None:
    """Not by `create_all`, which makes indexes in no set order: SQLite breaks ties by that order."""
    for table in (*tables.metadata.tables.values(), _version):
        db.execute(sa.schema.CreateTable(table))
    for index in tables.indexes:
        index.create(db)
    db.execute(_version.insert().values(version_num=REVISION))
