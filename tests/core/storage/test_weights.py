import hashlib

import pytest

from gecko_core.api.model import Weights
from gecko_core.errors import ModelError, WeightsUnavailableError
from gecko_core.storage.weights import fetch_weights
from tests.harness.processes import folder_server


def test_cached_weights_are_reused_and_fetched_again_when_cut_short(tmp_path):
    content = b"weights" * 1000
    (tmp_path / "a.onnx").write_bytes(content)
    with folder_server(tmp_path) as url:
        weights = Weights(uri=f"{url}/a.onnx", sha256=hashlib.sha256(content).hexdigest().upper())
        fetch_weights(weights, tmp_path / "cache").write_bytes(content[:100])
        assert fetch_weights(weights, tmp_path / "cache").read_bytes() == content
    assert fetch_weights(weights, tmp_path / "cache").read_bytes() == content


def test_weights_of_another_hash_are_never_kept_and_a_presigned_url_is_not_shown(tmp_path):
    (tmp_path / "a.onnx").write_bytes(b"other")
    with folder_server(tmp_path) as url:
        with pytest.raises(ModelError, match="SHA-256"):
            fetch_weights(Weights(uri=f"{url}/a.onnx", sha256="0" * 64), tmp_path / "cache")
        with pytest.raises(WeightsUnavailableError, match="404") as raised:
            fetch_weights(
                Weights(uri=f"{url}/b.onnx?signature=hush", sha256="0" * 64), tmp_path / "cache"
            )
    assert "hush" not in str(raised.value)
    assert list((tmp_path / "cache").iterdir()) == []
