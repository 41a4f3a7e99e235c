"""`gecko completion`: the script that makes a shell complete commands and options."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print shell completion, as for: source <(gecko completion bash)"""
    completer = get_completion_class(shell)
    assert completer
    click.echo(completer(context.find_root().command, {}, "gecko", "_GECKO_COMPLETE").source())
