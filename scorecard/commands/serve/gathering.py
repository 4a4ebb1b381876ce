"""Asks several servers at once, so that one that is slow or silent does not hold up the others."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from typing import Any

from scorecard import limits
from scorecard.commands.console import say
from scorecard.commands.serve.link import Link
from scorecard.errors import FaultError
from scorecard.servers.wire import Expired, RpcError

Work = Callable[[Link], Awaitable[Any]]


class Gathering:
    """A server that has been late is not waited for again until it has answered. Its work goes on meanwhile."""

    def __init__(self) -> None:
        self.late: set[Link] = set()
        self._overdue: dict[tuple[Link, str], asyncio.Task[Any]] = {}  # by server and method

    async def ask(
        self, links: Collection[Link], method: str, work: Work, after_delay: Callable[[], None] = lambda: None
    ) -> dict[Link, Any]:
        """The results that came in time. If every server fails, the first one's failure is raised.

        `after_delay` is called for each result that comes later.
        """
        unasked = [link for link in links if (link, method) not in self._overdue]
        fresh = {link: asyncio.create_task(self._try(link, work)) for link in unasked}
        tasks = {link: fresh.get(link) or self._overdue[link, method] for link in links}
        try:
            while not _results(tasks) and (running := [task for task in tasks.values() if not task.done()]):
                await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            if awaited := [task for link, task in tasks.items() if not (task.done() or link in self.late)]:
                await asyncio.wait(awaited, timeout=limits.LAG_SECONDS)
        except BaseException:
            for task in fresh.values():
                task.cancel()
            raise
        for link, task in fresh.items():
            if not task.done():
                self._leave_behind(link, method, task, after_delay)
        if not (results := _results(tasks)):
            raise next(iter(tasks.values())).result()
        return results

    def stop(self) -> None:
        for task in self._overdue.values():
            task.cancel()

    async def _try(self, link: Link, work: Work) -> Any:
        """A failure is returned, because nobody may be waiting for it."""
        try:
            result = await renewing(work, link)
        except FaultError as failure:
            if isinstance(failure, RpcError):
                say(link.describe(failure))
            return failure
        self.late.discard(link)
        return result

    def _leave_behind(self, link: Link, method: str, task: asyncio.Task[Any], after_delay: Callable[[], None]) -> None:
        def finish(_: object) -> None:
            self._overdue.pop((link, method), None)
            if not task.cancelled() and not isinstance(task.result(), FaultError):
                after_delay()

        if link not in self.late:
            say(f"Server '{link.name}' has not answered yet, so the others are served without waiting for it.")
        self.late.add(link)
        self._overdue[link, method] = task
        task.add_done_callback(finish)


async def from_every(links: Collection[Link], work: Work) -> list[Any]:
    """Raises the first failure, and TimeoutError if a server lags behind the others."""
    tasks = [asyncio.ensure_future(work(link)) for link in links]
    together = asyncio.gather(*tasks)
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return await asyncio.wait_for(together, limits.LAG_SECONDS)
    finally:
        together.cancel()


async def renewing(work: Callable[[Any], Awaitable[Any]], argument: Any) -> Any:
    """A server that has forgotten the session has done nothing, so the work is done again in a new session."""
    try:
        return await work(argument)
    except Expired:
        return await work(argument)


def _results(tasks: dict[Link, asyncio.Task[Any]]) -> dict[Link, Any]:
    outcomes = {link: task.result() for link, task in tasks.items() if task.done()}
    return {link: outcome for link, outcome in outcomes.items() if not isinstance(outcome, FaultError)}
