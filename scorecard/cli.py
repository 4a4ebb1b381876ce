"""The command line. Each command imports what it needs when it runs, which keeps --help quick."""

import io
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from scorecard import __version__
from scorecard.commands.shared import BAD_INPUT, INTERRUPTED, say
from scorecard.errors import BadInput

# In the order in which --help lists them. Each is the `command` of the module of that name.
_COMMANDS = "init doctor sweep run show report diff lock lint draft improve probe import ci"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS.split()

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = import_module(
            "scorecard.commands." + {"import": "importers", "improve": "fit"}.get(cmd_name, cmd_name)
        )
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Mistakes in the input or the environment end in a message. Our own bugs still raise."""
        try:
            return super().invoke(ctx)
        except BadInput as error:
            say(f"Error: {error}")
        except BrokenPipeError:
            raise  # click ends quietly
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
        sys.stdout.reconfigure(errors="backslashreplace")  # a model may write what this terminal cannot show
