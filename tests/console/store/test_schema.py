import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from gecko_console.store.schema import REVISION, bring_up_to_date, migrate
from gecko_console.store.tables import metadata


def state_of(db):
    context = MigrationContext.configure(db)
    return context.get_current_revision(), compare_metadata(context, metadata)


def test_a_new_database_has_todays_tables_and_revision(store):
    with store.database.read() as db:
        assert state_of(db) == (REVISION, [])


def test_the_migrations_build_exactly_todays_tables(store):
    with store.database.write() as db:
        metadata.drop_all(db)
        db.exec_driver_sql("DELETE FROM alembic_version")
        migrate(db)
        assert state_of(db) == (REVISION, [])


def test_a_new_database_has_its_indexes_in_the_order_of_a_migrated_one():
    def indexes_after(build):
        with sa.create_engine("sqlite://").begin() as db:
            build(db)
            query = "SELECT sql FROM sqlite_master WHERE sql LIKE 'CREATE INDEX%' ORDER BY rowid"
            return db.scalars(sa.text(query)).all()

    assert indexes_after(bring_up_to_date) == indexes_after(migrate) != []
