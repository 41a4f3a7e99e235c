import os
import subprocess
import sys
from pathlib import Path


def exited(before, status, **options):
    script = f"""
from gecko_core.exits import exit_without_teardown
{before}
exit_without_teardown({status})
"""
    options["env"] = os.environ | {"PYTHONUNBUFFERED": ""}
    return subprocess.run([sys.executable, "-c", script], text=True, check=False, **options)


def test_output_is_flushed_and_temporary_folders_are_removed():
    before = "import tempfile; kept = tempfile.TemporaryDirectory(); print(kept.name, end='')"
    result = exited(before, 3, stdout=subprocess.PIPE)
    assert result.returncode == 3
    assert Path(result.stdout).is_absolute()
    assert not Path(result.stdout).exists()


def test_the_work_in_a_thread_pool_is_finished():
    before = """
import concurrent.futures, time
pool = concurrent.futures.ThreadPoolExecutor(1)
pool.submit(time.sleep, 0.2)
pool.submit(print, "encoded")
"""
    assert exited(before, 0, stdout=subprocess.PIPE).stdout == "encoded\n"


def test_output_that_cannot_be_written_is_a_failure():
    with Path("/dev/full").open("w") as full:
        assert exited("print('lost')", 0, stdout=full).returncode == 1
