import pytest

from gecko_console import reach
from gecko_core.errors import GeckoError, StoreError
from gecko_core.storage.object_store import FolderStore, S3Store
from tests.harness.processes import folder_server, free_port


def test_a_bucket_must_exist_and_honour_conditions(s3, monkeypatch, tmp_path):
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    reach.try_bucket("s3://models/reach")
    assert S3Store("s3://models/reach").keys("") == []
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(GeckoError, match="SignatureDoesNotMatch"):
        reach.try_bucket("s3://models/reach")
    monkeypatch.setattr(FolderStore, "swap", lambda *_: True)
    with pytest.raises(GeckoError, match="If-Match"):
        reach.try_bucket(str(tmp_path))


def test_a_server_must_answer_its_health_check(tmp_path):
    with folder_server(tmp_path) as url:
        for wrong, says in (url, "HTTP 404"), (f"http://127.0.0.1:{free_port()}", "no answer"):
            with pytest.raises(GeckoError, match=says):
                reach.try_server(wrong, None)
        (tmp_path / "healthz").touch()
        reach.try_server(url, None)


def test_rotated_keys_take_effect_in_an_open_bucket(s3, tmp_path):
    for name, value in (s3.env | {"AWS_SECRET_ACCESS_KEY": "old"}).items():
        (tmp_path / name).write_text(f"{value}\n")
    store = S3Store("s3://models", tmp_path)
    with pytest.raises(StoreError):
        store.get("yolox_nano.onnx")
    (tmp_path / "AWS_SECRET_ACCESS_KEY").write_text(s3.env["AWS_SECRET_ACCESS_KEY"])
    assert store.get("yolox_nano.onnx")
