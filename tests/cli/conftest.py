import os
import subprocess
import sys

import pytest

from tests.harness import data


@pytest.fixture
def gecko(tmp_path):
    """Runs the command in a scratch folder, with the test model in `GECKO_MODELS`."""

    def run(*arguments, status=0, **env):
        env = (
            os.environ
            | {"GECKO_MODELS": str(data.model().parent), "XDG_CACHE_HOME": str(tmp_path)}
            | env
        )
        command = [sys.executable, "-m", "gecko_cli", *map(str, arguments)]
        result = subprocess.run(
            command, cwd=tmp_path, env=env, capture_output=True, text=True, check=False
        )
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run
