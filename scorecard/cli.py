"""The command line. A command is imported only when it runs, which keeps --help quick."""

import io
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from scorecard import __version__
from scorecard.commands.console import BAD_INPUT, INTERRUPTED, say
from scorecard.errors import BadInput

# Each command's module in `scorecard.commands`, and its line in --help.
COMMANDS = {
    "init": ("init", "Start a project from a server's command, its URL or a client config."),
    "login": ("login", "Sign in to a remote server with OAuth."),
    "doctor": ("doctor", "Check the set-up before a sweep."),
    "sweep": ("sweep", "Measure what is not yet measured, then regenerate the reports."),
    "run": ("run", "Try one model on one server, task by task."),
    "show": ("show", "Show failures: expected against actual, and the transcript."),
    "report": ("report", "Regenerate the reports from stored trials."),
    "diff": ("diff", "Compare the working tree's scorecard with that of a git ref."),
    "compare": ("compare", "Test one model against another on the same tasks."),
    "lock": ("lock", "List the servers' tools into tools.lock.json, with no model."),
    "prune": ("prune", "Remove the trials that no report needs."),
    "lint": ("lint", "Find design defects in tools and flaws in tasks, with no model."),
    "draft": ("draft", "Have a model write tasks for the tools that have too few."),
    "trim": ("trim", "Write overrides with which a server's tools fit a small window, with no model."),
    "improve": ("fit", "Find a better description for a tool, and prove it."),
    "fit": ("fit", "Find the overrides with which your models use a server best, and prove them."),
    "serve": ("serve", "Put a server's tools, with their overrides, in front of any MCP client."),
    "record": ("record", "Stand between a client and its engine, and say what is wrong with each request."),
    "probe": ("probe", "Type prompts at one model and one server, and watch the calls."),
    "import": ("importers", "Turn trigger sets, questions, logs or BFCL's cases into a task file."),
    "ci": ("ci", "The steps of the GitHub action."),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """A feature whose folder has been deleted is left out."""
        return [name for name, (module, _) in COMMANDS.items() if find_spec(f"scorecard.commands.{module}")]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = import_module(f"scorecard.commands.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, f"{cmd_name}_command", None) or module.command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, COMMANDS[name][1]) for name in self.list_commands(ctx)])

    def invoke(self, ctx: click.Context) -> Any:
        """Mistakes in the input or the environment end in a message. Our own bugs still raise."""
        try:
            return super().invoke(ctx)
        except BadInput as error:
            say(f"Error: {error}")
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe has gone.
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            say(f"Error: {where}{error.strerror or error}. Finished trials are kept; put that right and run again.")
        except KeyboardInterrupt:
            raise SystemExit(INTERRUPTED) from None
        raise SystemExit(BAD_INPUT)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="scorecard")
@click.option("--config", type=click.Path(path_type=Path), help="The scorecard.yaml to use.")
@click.pass_context
def main(ctx: click.Context, config: Path | None) -> None:
    """Find out which local models can drive your MCP server, and what to fix.

    Exit codes: 0 done; 1 a gate or check failed, or diff found a regression; 2 bad input;
    3 finished, but a selected cell is in error or unusable.
    """
    ctx.obj = config
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A model may write what this terminal cannot show.
