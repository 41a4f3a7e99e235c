from contextlib import closing

import pytest

from gecko_console.store import Store
from tests.harness.servers.postgres import Postgres


@pytest.fixture(scope="package")
def postgres():
    with Postgres("fsync=off") as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def store(request, tmp_path):
    url = (
        request.getfixturevalue("postgres").new_database()
        if request.param == "postgresql"
        else None
    )
    with closing(Store(tmp_path, url)) as opened:
        yield opened
