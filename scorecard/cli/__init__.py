"""The command line. Each command imports what it needs when it runs, which keeps --help quick."""

from pathlib import Path
from typing import Any

import click

from scorecard import __version__
from scorecard.cli import diff, lock, report, run, show, sweep
from scorecard.cli.shared import BAD_INPUT, INTERRUPTED, say
from scorecard.core.errors import BadInput


class _Commands(click.Group):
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


for _module in (sweep, run, report, lock, show, diff):
    main.add_command(_module.command)
