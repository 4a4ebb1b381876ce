import os

import click

from benchmarks import decisions, engine, judge, logs, luck, overhead, relay, relay_http, templates, trim, year

ROWS = {
    "cpu": overhead.cpu,
    "memory": overhead.memory,
    "busy": overhead.busy,
    "startup": overhead.startup,
    "scaling": overhead.scaling,
    "year": year.year,
    "journal": overhead.journal,
    "serve": relay.serve,
    "serve-http": relay_http.serve_http,
    "trim": trim.trim,
    "logs": logs.logs,
    "luck": luck.luck,
    "thresholds": decisions.thresholds,
    "decisions": decisions.decisions,
    "judge": judge.judge,
    "templates": templates.templates,
    "cache": engine.cache,
    "sharing": engine.sharing,
}


def why_skipped(name: str) -> str | None:
    if ROWS[name].__module__ == engine.__name__ and not os.environ.get("SCORECARD_TEST_LLAMA_SERVER"):
        return "set SCORECARD_TEST_LLAMA_SERVER to the path of llama-server"
    if name == "templates" and not os.environ.get(templates.FOLDER):
        return f"set {templates.FOLDER} to that folder"
    if name == "trim" and not trim.CATALOGS.is_dir():
        return "that folder is missing"
    return None


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
def main(rows: tuple[str, ...]) -> None:
    """Run these benchmarks, or all of them, and print a Markdown table for each."""
    for name in rows or ROWS:
        click.echo(f"## {name}\n\n{ROWS[name].__doc__}\n")
        if reason := why_skipped(name):
            click.echo(f"Skipped: {reason}.\n")
            continue
        for number, cells in enumerate(ROWS[name]()):
            click.echo(f"| {' | '.join(cells)} |")
            if number == 0:
                click.echo(f"{'|---' * len(cells)}|")
        click.echo(f"\nLoad average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.\n")


main()
