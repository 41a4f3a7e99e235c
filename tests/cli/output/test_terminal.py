import json
import sys

import click
import pytest

from gecko_cli.output.display import Display
from gecko_cli.output.tables import print_table
from gecko_cli.output.terminal import guard_output
from tests.cli.planning.test_validate import validate
from tests.harness.builders import camera
from tests.harness.events import event

ODD = "\x1b]0;a\x07\x9b2J\r\N{RIGHT-TO-LEFT OVERRIDE}\n正門"
SHOWN = r"\u001b]0;a\u0007\u009b2J\u000d\u202e\u000a正門"


@pytest.mark.parametrize(
    "show",
    [
        lambda: Display(as_json=False).show(event(1, label=ODD)),
        lambda: Display(as_json=False).warn(ODD),
        lambda: Display(as_json=False).show_step(ODD, 1, 2),
        lambda: print_table(["Classes"], [[ODD]]),
        lambda: print(validate("-f", "-", stdin=json.dumps(camera("a", nodeSelector={ODD: 1})))[1]),
    ],
    ids=["event", "warning", "step", "table", "validate"],
)
def test_control_characters_in_a_name_stay_text(capsys, show):
    show()
    assert SHOWN in "".join(capsys.readouterr())


def test_json_keeps_its_meaning_without_holding_them(capsys):
    Display(as_json=True).show(event(1, label=ODD))
    line = capsys.readouterr().out
    assert line.rstrip().isprintable() and json.loads(line)["data"]["label"] == ODD


def test_a_guarded_process_prints_only_line_ends_and_tabs_as_they_are(capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", sys.stdout)
        patch.setattr(sys, "stderr", sys.stderr)
        guard_output()
        click.echo("a\tb\r\n\x1b]0;\r")
        print("\udcff\x9b", file=sys.stderr)
    assert capsys.readouterr() == ("a\tb\r\n\\u001b]0;\r\n", "\\udcff\\u009b\n")
