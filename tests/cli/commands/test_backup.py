from contextlib import closing

from gecko_console.store import Store
from gecko_core.storage.zoo import Zoo
from tests.harness.events import batch, event


def test_a_folder_is_backed_up_and_restored_and_a_failure_spares_the_last_backup(gecko, tmp_path):
    with closing(Store(tmp_path / "a")) as store:
        store.events.ingest([batch(event(1, snapshot=True), event(2))])
    sha256 = Zoo.under(tmp_path / "a").add_weights(b"weights")
    assert "2 events, 1 snapshots" in gecko("backup", "b.tgz", "--data-dir=a").stdout
    whole = (tmp_path / "b.tgz").read_bytes()
    assert "holds no" in gecko("backup", "b.tgz", "--data-dir=absent", status=2).stderr
    assert (tmp_path / "b.tgz").read_bytes() == whole

    (tmp_path / "cut.tgz").write_bytes(whole[:-9])
    gecko("restore", "cut.tgz", "--data-dir=new", status=2)
    assert not (tmp_path / "new").exists()
    gecko("restore", "b.tgz", "--data-dir=new")
    old, new = (gecko("events", "--json", f"--data-dir={each}").stdout for each in ("a", "new"))
    assert old == new != "" and (tmp_path / f"new/zoo/weights/{sha256}.onnx").exists()
