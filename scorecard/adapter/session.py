"""One client's dealings with its tools. A sweep has a session for each trial, and `serve` has one for its client."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

from scorecard import limits
from scorecard.adapter.calls import Values, still_offered, to_server, values_after, violations, with_variables
from scorecard.adapter.further_calls import (
    Fed,
    fixed_arguments,
    lookups_in,
    picked_arguments,
    picked_values,
    refusals,
    target_of,
)
from scorecard.adapter.listing import with_values
from scorecard.adapter.picking import PickError
from scorecard.adapter.results import REPEATED, as_shown, cut, refuse
from scorecard.records import Registry, Result, Tool
from scorecard.records.fields import has_variable
from scorecard.records.overrides import Follow, Lookup
from scorecard.records.schema import Schema, Violation, as_sent
from scorecard.records.transcript import OverrideCall
from scorecard.text import shorten

Send = Callable[[Tool, dict[str, Any]], Awaitable[Result]]  # It takes a call in the server's own terms.


class Session:
    def __init__(
        self,
        registry: Registry,
        fill: Callable[[Any], Any],
        warn: Callable[[Tool, str, str], None],
        clock: Callable[[], float] = lambda: 0,
        *,
        hide: Callable[[Tool, str], str] = lambda tool, text: text,
        server_judges: bool = False,
    ) -> None:
        """`fill` fills in variables, and `warn` learns why an argument of a tool is offered without values.

        `hide` takes the secrets of a tool's server out of an error that a warning will quote.

        With `server_judges`, a call of a tool that overrides only reword is checked just where the server cannot.
        """
        self.registry = registry  # `serve` replaces it when a server is listed again.
        self._fill = fill
        self._warn = warn
        self._hide = hide
        self._clock = clock
        self._server_judges = server_judges
        self._values: Values = {}
        self._failures: dict[tuple[str, str], str | None] = {}  # by tool and argument, at the latest lookup
        self._lookups = 0  # how many were begun
        self._asked_at: dict[tuple[str, str], int] = {}  # by tool and argument: the lookup that gave its values
        self._offered: tuple[Registry, Values, Registry] = registry, {}, registry  # after what it was made from
        self._last: tuple[str, dict[str, Any]] | None = None
        self._last_at = 0.0

    @property
    def offered(self) -> Registry:
        """The registry with the values that calls have given so far."""
        if self._offered[:2] != (self.registry, self._values):
            self._offered = self.registry, self._values, with_values(self.registry, self._values)
        return self._offered[2]

    def forget_call(self) -> None:
        """The next call is no repeat, whatever it is."""
        self._last = None

    async def look_up(self, send: Send, servers: Collection[str] | None = None) -> tuple[OverrideCall, ...]:
        """Asks these servers, or else all, for the values of each `enum` that comes from a call."""
        made = []
        for lookup, fed in lookups_in(self.registry):
            if servers is None or fed[0][0].server in servers:
                number = self._lookups = self._lookups + 1
                made.append(call := await self._ask_for_values(lookup, fed, send))
                # Calls run side by side in `serve`, and an older answer must not replace a newer one.
                if number > self._asked_at.get(call.feeds[0], 0):
                    self._asked_at[call.feeds[0]], self._values = number, values_after(self._values, [call])
        return tuple(made)

    async def call(self, tool: Tool, given: dict[str, Any], send: Send, send_further: Send | None = None) -> Result:
        """The result of a model's call. The calls that overrides make go to `send_further`, if that is given."""
        registry, send_further = self.registry, send_further or send
        if flaws := self._violations(tool, given):
            self.forget_call()
            return as_shown(tool, refuse(*(f"{tool.shown.name}: {flaw.message}" for flaw in flaws)))
        arguments = to_server(tool, given)
        this, is_recent = (tool.name, arguments), self._clock() - self._last_at < limits.REPEAT_SECONDS
        if tool.override.repeats == "refuse" and this == self._last and is_recent:
            return REPEATED
        self._last, self._last_at = this, self._clock()
        try:
            result = await send(tool, self._filled(tool, arguments))
        except BaseException:
            self.forget_call()  # There is no result that a refusal could point to.
            raise
        further, may_have_written = list[OverrideCall](), not (tool.read_only or result.refused)
        if (follow := tool.override.follow) and not result.is_error:
            target = target_of(follow, tool, registry)
            further += await self._follow(follow, target, result.text, send_further)
            may_have_written |= not target.read_only and any(call.sent for call in further)
        if may_have_written:
            further += await self.look_up(send_further, [tool.server])
        self._last_at = self._clock()
        return as_shown(tool, result, further)

    def _violations(self, tool: Tool, given: dict[str, Any]) -> list[Violation]:
        if not (self._server_judges and tool.override.only_rewords):
            return violations(tool, given, self.registry, self._values)
        changes = tool.override.arguments.items()
        ours = {change.name or own for own, change in changes if change.name or change.enum}
        found = violations(tool, still_offered(tool, given), self.registry) if ours else []
        # A rule about the whole call has no one argument at fault, and may name a renamed one.
        return [flaw for flaw in found if flaw.argument in {*ours, None}]

    async def _follow(self, follow: Follow, target: Tool, text: str, send: Send) -> list[OverrideCall]:
        fixed = fixed_arguments(follow, target)
        try:
            rows = picked_arguments(follow, target, text)
        except PickError as error:
            return [OverrideCall("follow", target.name, fixed, failure=str(error), sent=False)]
        made = []
        for picked in rows:
            call = OverrideCall("follow", target.name, fixed | picked, picked=tuple(picked))
            if refused := refusals(target, fixed, picked):
                made.append(replace(call, failure=f"the server would refuse it ({refused[0].message})", sent=False))
                continue
            result = await send(target, self._filled(target, fixed, follow.args) | picked)
            if result.is_error:
                made.append(replace(call, failure=_failure_in(result)))
            else:
                made.append(replace(call, text=cut(target, result)))
        return made

    async def _ask_for_values(self, lookup: Lookup, fed: list[Fed], send: Send) -> OverrideCall:
        target = target_of(lookup, fed[0][0], self.registry)
        arguments, feeds = fixed_arguments(lookup, target), tuple((tool.name, argument) for tool, argument in fed)
        call = OverrideCall("enum", target.name, arguments, feeds=feeds)
        result = await send(target, self._filled(target, arguments, lookup.args))
        try:
            if result.is_error:
                # A secret that was cut short would no longer be recognised, so it is hidden first.
                call = replace(call, failure=_failure_in(replace(result, text=self._hide(target, result.text))))
            else:
                call = replace(call, values=tuple(picked_values(lookup, fed, result.text)))
        except PickError as error:
            call = replace(call, failure=str(error))
        if call.failure and call.failure != self._failures.get(feeds[0]):
            self._warn(*fed[0], f"{target.listed_name} was asked for them, but {call.failure}")
        self._failures[feeds[0]] = call.failure
        return call

    def _filled(self, tool: Tool, arguments: Mapping[str, Any], args: Iterable[str] = ()) -> dict[str, Any]:
        """Only hidden values and an override's `args` are filled in, so no model or result can read a variable."""
        written = (*with_variables(tool), *args)
        filled = {name: self._fill(arguments[name]) for name in written if has_variable(arguments[name])}
        return {**arguments, **as_sent(filled, Schema(tool.parameters).shape)} if filled else dict(arguments)


def _failure_in(result: Result) -> str:
    if result.refused:
        return "nothing could answer it: the task has no mock for it, or its server lacks 'execute: true'"
    return f"it gave '{shorten(result.text, 300)}'"
