import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gecko_core.errors import GeckoError, StoreError
from gecko_core.storage.zoo import Zoo, layout
from gecko_core.storage.zoo.records import Header, Scores
from tests.harness.processes import free_port


@pytest.fixture(params=["folder", "s3"])
def zoo(request, tmp_path, monkeypatch):
    if request.param == "folder":
        return Zoo.under(tmp_path)
    for name, value in request.getfixturevalue("s3").env.items():
        monkeypatch.setenv(name, value)
    return Zoo.at(f"s3://models/{tmp_path.name}/")


def test_a_swap_needs_the_version_that_it_saw(zoo):
    store = zoo.store
    assert (store.get("a/b"), store.swap("a/b", b"0", "stale")) == (None, False)
    assert (store.swap("a/b", b"1", None), store.swap("a/b", b"2", None)) == (True, False)
    version = store.get("a/b").version
    assert (store.swap("a/b", b"3", version), store.swap("a/b", b"4", version)) == (True, False)
    store.put("ab/c", b"")
    assert (store.get("a/b").content, store.keys("a"), store.keys("a", time.time() - 60)) == (
        b"3",
        ["a/b"],
        [],
    )
    store.delete("a/b")
    store.delete("a/b")
    assert store.keys("") == ["ab/c"]


def test_updates_that_race_all_count(zoo):
    def add(name):
        zoo.update("scores", Scores, lambda old: Scores(f1=(old.f1 if old else {}) | {name: {}}))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(add, "abc"))
    assert sorted(zoo.read("scores", Scores).f1) == ["a", "b", "c"]


def test_a_newer_format_is_refused(zoo):
    zoo.begin_writing()
    assert zoo.read(layout.HEADER, Header).format == 1
    zoo.write(layout.HEADER, Header(format=2))
    with pytest.raises(GeckoError, match="format 2: upgrade"):
        zoo.begin_writing()


def test_an_outage_is_not_mistaken_for_an_empty_zoo(s3, monkeypatch):
    for name, value in (
        s3.env | {"AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{free_port()}"}
    ).items():
        monkeypatch.setenv(name, value)
    with pytest.raises(StoreError, match="bucket models: EndpointConnectionError"):
        Zoo.at("s3://models/zoo").models()
