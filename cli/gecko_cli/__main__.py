"""The `gecko` command. Exit status: 0 done, 1 a source or the run failed, 2 wrong usage."""

import logging
import os
import sys
from typing import NoReturn

import click

from gecko_cli.commands.alert import alert
from gecko_cli.commands.backup import backup, restore
from gecko_cli.commands.check_board import check_board
from gecko_cli.commands.completion import completion
from gecko_cli.commands.console import console
from gecko_cli.commands.doctor import doctor
from gecko_cli.commands.erase import erase
from gecko_cli.commands.events import events
from gecko_cli.commands.import_ import import_
from gecko_cli.commands.inspect import inspect
from gecko_cli.commands.learn import learn
from gecko_cli.commands.plan import plan
from gecko_cli.commands.probe import probe
from gecko_cli.commands.profile import profile
from gecko_cli.commands.report import report
from gecko_cli.commands.run import run
from gecko_cli.commands.search import search
from gecko_cli.commands.status import status
from gecko_cli.commands.validate import validate
from gecko_cli.commands.zoo import zoo
from gecko_cli.extras import NotInstalledError
from gecko_cli.output.terminal import guard_output
from gecko_core.errors import GeckoError, InvalidInputError, redact
from gecko_core.exits import exit_without_teardown
from gecko_core.logs import log_as_text


@click.group(
    commands=[
        run,
        learn,
        zoo,
        inspect,
        events,
        search,
        erase,
        report,
        status,
        console,
        alert,
        validate,
        probe,
        import_,
        plan,
        profile,
        check_board,
        doctor,
        backup,
        restore,
        completion,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="gecko-video")
@click.pass_context
def gecko(context: click.Context) -> None:
    """Standing questions about live cameras and recorded footage."""
    # Each copy of OpenBLAS would start a busy thread for every core, and only a search has work for them.
    if context.invoked_subcommand != search.name:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def main() -> NoReturn:
    exit_without_teardown(run_command())


def run_command() -> int:
    """Gives the exit status."""
    guard_output()
    logging.getLogger("gecko_edge").setLevel(logging.ERROR)  # commands report faults themselves
    log_as_text("gecko: ")
    logging.getLogger("huggingface_hub").disabled = True
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    try:
        return gecko.main(prog_name="gecko", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort:
        return _fail("interrupted", 1)
    except GeckoError as error:
        return _fail(str(error), 2 if isinstance(error, InvalidInputError) else 1)
    except ModuleNotFoundError as error:
        return _fail(str(NotInstalledError.explaining(error)), 1)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _fail(": ".join(str(part) for part in (error.filename, error.strerror) if part), 1)


def _fail(message: str, status: int) -> int:
    click.echo(f"gecko: {redact(' '.join(message.splitlines()))}", err=True)
    return status


if __name__ == "__main__":
    main()
