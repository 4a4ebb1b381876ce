"""A sweep inside someone else's program, which may have its own event loop and signal handlers."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any, TypeVar

from scorecard.commands.console import say
from scorecard.commands.progress import Progress
from scorecard.commands.sweep import final_scorecard
from scorecard.errors import first_cause
from scorecard.plan import Plan
from scorecard.plan.jobs import Selection
from scorecard.run.access import Access
from scorecard.run.publish import SummaryFile, write_reports
from scorecard.run.sweep import Sweep
from scorecard.score.card import Scorecard
from scorecard.store import TrialStore

Returned = TypeVar("Returned")


def measure(plan: Plan, selection: Selection) -> Scorecard:
    """It regenerates the summary and the reports only if it stored a trial, so that a repeated run changes no file."""
    with closing(TrialStore(plan.project.results, plan.project.results, say)) as store:
        sweep = _complete(Sweep.prepare(plan, store, Access(plan.project, say), selection))
        newest = store.index.newest
        with Progress() as progress:
            _complete(sweep.measure(progress))
        card = final_scorecard(sweep)
        if store.index.newest != newest:
            SummaryFile(store.date, store.folder).write(card)
            write_reports(card, say)
        return card


def _complete(work: Coroutine[Any, Any, Returned]) -> Returned:
    """Runs `work` in a thread of its own, because a notebook's thread is already running an event loop.

    An interruption cancels the work and waits for it, so that servers and engines are shut down.
    """
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def run() -> Returned:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.get_loop().run_until_complete(task)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        except BaseExceptionGroup as group:
            raise first_cause(group) from None
        finally:
            with suppress(RuntimeError):  # The loop is closed if the work has ended.
                loop.call_soon_threadsafe(task.cancel)
