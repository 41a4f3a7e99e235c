import click
import pytest

from gecko_cli.__main__ import gecko as command
from gecko_core.errors import InvalidInputError


@pytest.mark.parametrize("typed", ["85", "-0.1", "nan"])
def test_a_target_that_is_no_f1_is_refused(typed):
    with pytest.raises(click.BadParameter, match="an F1 from 0 to 1"):
        command.commands["run"].make_context("run", [f"--target-accuracy={typed}"])


def test_manifests_state_their_own_target():
    arguments = ["-f", "site.yaml", "--target-accuracy", "0"]
    with pytest.raises(InvalidInputError, match="set the query's targetAccuracy"):
        command.commands["run"].main(arguments, standalone_mode=False)


def test_a_run_says_that_its_target_cannot_be_checked_and_goes_on(gecko, walk):
    result = gecko("run", walk, "--find", "person", "--target-accuracy", "0.8")
    assert result.stderr.count("not measured here yet, so the target of 0.8") == 1
    assert "appeared" in result.stdout
