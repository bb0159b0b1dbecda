"""The list of commands, and how whatever ends one becomes an exit status."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from driftmon.cli import terminal
from driftmon.cli.commands import (
    accept,
    backtest,
    checks,
    compare,
    explain,
    fit,
    history,
    init,
    monitors,
    mute,
    report,
    run,
    status,
)
from driftmon.cli.options import DEFAULT_CONFIG, FAILED
from driftmon.errors import DriftmonError

# What a shell reports for a process that SIGPIPE ended. Typer's own choice is 1, which would read as drift.
_PIPE_CLOSED = 141
_COMMANDS: list[Callable[..., None]] = [
    init.init,
    compare.compare,
    checks.validate,
    run.run,
    status.status,
    history.history,
    explain.explain,
    report.report,
    accept.accept,
    mute.mute,
    monitors.rename,
    monitors.forget,
    backtest.backtest,
    checks.test_alert,
    checks.sql,
    fit.fit,
]


def _sentence(error: Exception) -> str:
    if isinstance(error, DriftmonError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename} cannot be used: {error.strerror}." if error.filename else f"{error.strerror}."
    return f"driftmon has a bug ({type(error).__name__}: {error}). {terminal.HOW_TO_REPORT}"


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        terminal.say(f"driftmon {version('driftmon')}")
        raise typer.Exit


# Help is plain, since Rich's would take longer to import than all the rest.
app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    epilog="To begin: `driftmon init DATA`, then `driftmon run`. For more on a command: `driftmon COMMAND --help`.",
)
for command in _COMMANDS:
    app.command()(command)


@app.callback()
def _before_any(
    context: typer.Context,
    config: Annotated[
        Path, typer.Option("--config", "-c", metavar="FILE", envvar="DRIFTMON_CONFIG", help="The configuration.")
    ] = DEFAULT_CONFIG,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Watches the columns of files and tables, and says when their distribution changed, what moved and where."""
    # A command's own -c overrules this one.
    context.default_map = {context.invoked_subcommand or "": {"config": config}}


def invoke(arguments: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    with terminal.showing_logs():
        try:
            exit_status = _run(arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            return _PIPE_CLOSED
        except Exception as error:
            if terminal.wants_tracebacks() and not isinstance(error, DriftmonError):
                raise
            terminal.complain(_sentence(error))
            return FAILED
    return exit_status


def _run(arguments: Sequence[str]) -> int:
    try:
        typer.main.get_command(app).main(arguments, prog_name="driftmon")
    except SystemExit as ending:
        return _PIPE_CLOSED if isinstance(ending.__context__, BrokenPipeError) else int(ending.code or 0)
    return 0
