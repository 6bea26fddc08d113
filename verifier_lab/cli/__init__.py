"""The `verifier-lab` command. A command's module is imported only when it is used, so `lanes` starts at once."""

import errno
import importlib
import io
import os
import signal
import sys

import click

from verifier_lab.errors import BadInput, LabError
from verifier_lab.trace import printable

# Each command by who uses it, and the module here that defines it.
READERS = {
    "To teach": {"app": "app", "end-class": "app", "export": "export", "grade": "grade", "init": "course"},
    "To study": {"run": "run", "score": "score", "check": "check", "homework": "grade", "backfill": "backfill"},
    "For your own agents": {"audit": "audit", "lanes": "lanes", "gate": "gate", "new": "course", "cases": "cases"},
    "Set-up and upkeep": {"doctor": "doctor", "prepare": "prepare", "record": "record"},
}
# The help leaves these out. Claude Code starts the first, and CONTRIBUTING.md explains both.
UNLISTED = {"mcp": "course", "rebuild-data": "course"}
COMMANDS = {name: module for commands in (*READERS.values(), UNLISTED) for name, module in commands.items()}
INTERRUPTED = 130


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _command(cmd_name) if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for reader, names in READERS.items():
            with formatter.section(reader):
                formatter.write_dl([(name, _command(name).get_short_help_str(limit=200)) for name in names])


def _command(name: str) -> click.Command:
    module = importlib.import_module(f"{__name__}.{COMMANDS[name]}")
    command: click.Command = getattr(module, name.replace("-", "_"))
    return command


commands = Commands(
    "verifier-lab",
    help="Where should the check on an agent's work live? With no command, open the app.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def main(arguments: list[str] | None = None) -> int:
    """Run a command. The status is 0 when the job was done, 1 when it failed or gave no verdict, 2 for bad input."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help")):
        arguments = ["app", *arguments]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a Windows console cannot print every character
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:  # as under nohup
            signal.signal(getattr(signal, name), signal.default_int_handler)  # so that runs are ended and saved
    try:
        return commands.main(arguments, "verifier-lab", standalone_mode=False) or 0
    except click.ClickException as error:
        click.echo(f"Error: {printable(error.format_message())}", err=True)
        return error.exit_code
    except LabError as error:
        click.echo(f"Error: {printable(str(error))}", err=True)
        return 2 if isinstance(error, BadInput) else 1
    except OSError as error:
        return _report(error)
    except click.Abort:
        click.echo("Stopped.", err=True)
        return INTERRUPTED


def _report(error: OSError) -> int:
    """An error of the system's that no command explained, such as a full disk behind `>`."""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    cause = "The disk is full. Free some space and try again." if is_full else f"{error}."
    click.echo(f"Error: {printable(cause)}", err=True)
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again as it ends, and print that too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 1
