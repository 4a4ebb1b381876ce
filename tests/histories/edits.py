"""A project's first version, and edits to it. An edit returns the next version and a line that says what it did."""

from dataclasses import fields, replace

from tests.histories.versions import Row, Task, Version

TOOLS = ("maps", "notes", "trains", "weather")
# The number of tasks of each tool. The last tool's often fail at first, so that it can gain while others fall.
SHAPES = ((10, 2), (12, 3), (10, 10), (11, 4, 2), (10, 2, 10), (4, 4, 4, 10), (5, 4, 3, 3))
GATES = ({"min_task": 0.5}, {"min_cell": 0.8}, {"max_newly_failing": 2}, {"min_task": 0.5, "min_cell": 0.6})


class Editor:
    def __init__(self, random):
        self.random = random
        self._count = 0

    def first_version(self):
        random = self.random
        tools = dict(zip(TOOLS, random.choice(SHAPES), strict=False))
        places = random.choice([["one"]] * 6 + [["one", "two"], ["inline1"], ["inline1"], ["one", "inline1"]])
        homes = {name: places[index % len(places)] for index, name in enumerate(tools)}
        wanted = [name for name, count in tools.items() for _ in range(count)]
        mocked = random.choice((0, 0, 0, 0.3, 1))
        tasks = {
            number: Task(f"t{number}", name, f"Request {number}: use {name}.", mocks=random.random() < mocked)
            for number, name in enumerate(wanted)
        }
        last = [number for number in tasks if tasks[number].tool == wanted[-1]]
        failing = random.choice(([], last[:1], last, last))
        descriptions = {name: self._text(f"any/{n}" for n in failing if tasks[n].tool == name) for name in tools}
        rows = {n: Row(f"m{n}", f"m{n}") for n in range(random.choice((1, 1, 1, 1, 2)))}
        settings = {"gates": random.choice(GATES)} if random.random() < 0.3 else {}
        version = Version(homes, descriptions, tasks, rows, settings=settings)
        counts = ", ".join(f"{count} tasks for {name} in {homes[name]}" for name, count in tools.items())
        mocks = sum(task.mocks for task in tasks.values())
        return version, f"start with {counts}; {mocks} with mocks; {len(rows)} models; failing {failing}; {settings}"

    # Edits to what a model sees.

    def reword(self, version):
        """Changes a text, and no result."""
        place = self._place(version, self.random.choice(list(version.homes)))
        return self._write(version, place, _misleads(version, place)), f"reword the {' of '.join(place)}"

    def mislead(self, version):
        return self._break(version, self.random.choice((3, 3, 10, 30)))

    def collapse(self, version):
        """Breaks enough requests for a fall, if so many still pass."""
        return self._break(version, self.random.choice((10, 10, 12, 30)))

    def _break(self, version, count):
        random = self.random
        passing = {task for case, task in version.cases.items() if case.sent.passes}
        numbers = [number for number, task in version.tasks.items() if task in passing]
        if random.random() < 0.5:
            # Otherwise the first tool's requests come first. Either way, the last tool's come last.
            random.shuffle(numbers)
            numbers.sort(key=lambda number: version.tasks[number].tool == list(version.homes)[-1])
        chosen = sorted(numbers[:count])
        who = random.choice(["any", *(row.model for row in version.rows.values())])
        kind, name = self._place(version, random.choice(list(version.homes)))
        # One text may mislead about every tool that is shown beside it, or each tool's own text does.
        own = kind != "system" and random.random() < 0.7
        for number in chosen:
            place = kind, version.tasks[number].tool if own else name
            version = self._write(version, place, {*_misleads(version, place), f"{who}/{number}"})
        return version, f"break requests {chosen} for {who}, in the {kind} of {'their tools' if own else name}"

    def mend(self, version):
        name = self.random.choice(list(version.homes)[-1:] * 3 + list(version.homes))
        mended = {str(number) for number, task in version.tasks.items() if task.tool == name}
        places = [("system", "the project"), *(("override", tool) for tool in version.overrides)]
        for place in places + [("description", tool) for tool in version.homes]:
            words = _misleads(version, place)
            if (left := {word for word in words if word.partition("/")[2] not in mended}) != words:
                version = self._write(version, place, left)
        return version, f"mend the requests for {name}"

    def rephrase(self, version):
        chosen = self._some_tasks(version, most=4)
        worse = self.random.random() < 0.3

        def prompt(number, task):
            return f"Request {number}: use {task.tool}. {self._text([f'any/{number}'] if worse else [])}"

        tasks = {number: task._replace(prompt=prompt(number, task)) for number, task in chosen.items()}
        return _with(version, tasks=tasks), f"reword the prompts of {list(chosen)}{', so that they fail' * worse}"

    def move_tool(self, version):
        """Splits a server, merges two, or makes a tool inline. The tool's tasks follow it."""
        name = self.random.choice([TOOLS[0], *version.homes])
        near = ("one", "two", "two") if version.homes[name] in version.servers else ("inline1", "inline2")
        home = self.random.choice([place for place in (*near, "one", "inline2") if place != version.homes[name]])
        return _with(version, homes={name: home}), f"move {name} and its tasks to {home}"

    def make_scenarios(self, version):
        chosen = self._some_tasks(version, most=12)
        tasks = {number: task._replace(mocks=True, scenario=not task.scenario) for number, task in chosen.items()}
        return _with(version, tasks=tasks), f"move {list(chosen)} into scenarios with mocks, or back"

    def add_model(self, version):
        number = self._next()
        row = Row(f"m{number}", self.random.choice((f"m{number}", next(iter(version.rows.values())).model)))
        return _with(version, rows={number: row}), f"add the model {row.model} as {row.tag}"

    # Edits that no model sees.

    def remove_model(self, version):
        if len(version.rows) == 1:
            return self.retag(version)
        gone = self.random.choice(list(version.rows))
        rows = {number: row for number, row in version.rows.items() if number != gone}
        return replace(version, rows=rows), f"remove the model {version.rows[gone].tag}"

    def retag(self, version):
        number, row = self.random.choice(list(version.rows.items()))
        tag = f"tag{self._next()}"
        return _with(version, rows={number: row._replace(tag=tag)}), f"retag {row.tag} as {tag}"

    def rename_server(self, version):
        old = self.random.choice(list(version.homes.values()))
        new = f"{old}x{self._next()}"
        return _with(version, homes=dict.fromkeys(version.tools_of(old), new)), f"rename {old} to {new}"

    def rename_tasks(self, version):
        chosen, suffix = self._some_tasks(version), self._next()
        tasks = {number: task._replace(id=f"t{number}-{suffix}") for number, task in chosen.items()}
        return _with(version, tasks=tasks), f"rename the ids of {list(chosen)}"

    def refile_tasks(self, version):
        chosen, file = self._some_tasks(version), f"file{self._next()}"
        tasks = {number: task._replace(file=file) for number, task in chosen.items()}
        return _with(version, tasks=tasks), f"move {list(chosen)} to {file}.yaml"

    def label_families(self, version):
        chosen, label = self._some_tasks(version), self.random.choice((True, True, False))
        tasks = {number: task._replace(family=task.tool if label else "") for number, task in chosen.items()}
        did = "give {} a family for each tool" if label else "take {} out of their families"
        return _with(version, tasks=tasks), did.format(list(chosen))

    def _next(self):
        self._count += 1
        return self._count + 1

    def _text(self, misleads):
        return " ".join([f"This is wording {self._next()}.", *sorted(misleads)])

    def _place(self, version, name):
        """Where a text stands. An override hides the description under it, so that is then the one to edit."""
        kind = self.random.choice(("description",) * 4 + ("override", "override", "system"))
        if kind == "system":
            return kind, "the project"
        return "override" if version.is_overridden(name) else kind, name

    def _write(self, version, place, misleads):
        kind, name = place
        text = self._text(misleads)
        if kind == "system":
            return _with(version, settings={"system": text})
        is_override = version.is_overridden(name) or (kind == "override" and version.homes[name] in version.servers)
        return _with(version, **{"overrides" if is_override else "descriptions": {name: text}})

    def _some_tasks(self, version, most=30):
        count = min(most, len(version.tasks), self.random.choice((2, 10, 30, 30)))
        return {number: version.tasks[number] for number in sorted(self.random.sample(list(version.tasks), count))}


def merged(fork, ours, theirs):
    """Both branches' edits. Where both changed the same entry, theirs wins."""
    parts = {part.name: three_way(*(getattr(v, part.name) for v in (fork, ours, theirs))) for part in fields(Version)}
    return Version(**parts | {"rows": parts["rows"] or theirs.rows})


def three_way(fork, ours, theirs):
    sides = {key: ours if theirs.get(key) == fork.get(key) else theirs for key in ours | theirs}
    return {key: side[key] for key, side in sides.items() if key in side}


def _with(version, **changes):
    return replace(version, **{part: getattr(version, part) | entries for part, entries in changes.items()})


def _misleads(version, place):
    kind, name = place
    text = version.settings.get("system", "") if kind == "system" else version.shown(name)
    return {word for word in text.split() if "/" in word}
