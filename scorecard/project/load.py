"""scorecard.yaml and everything it points to, as one validated Project."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from scorecard.errors import BadInput, Place, suggest
from scorecard.grade.jobs import is_job
from scorecard.project.clients import read_client_config
from scorecard.project.combinations import with_checked_combinations
from scorecard.project.document import Document, entries, read_yaml
from scorecard.project.files import find_files, read_json, shown_path
from scorecard.project.overrides import read_overrides, read_overrides_file
from scorecard.project.setups import hash_launch, hash_setup
from scorecard.project.skill_folder import SkillFolder
from scorecard.project.task_skills import warnings_about
from scorecard.project.tasks import TaskReader
from scorecard.project.validate import validate
from scorecard.project.variables import expand
from scorecard.records import Listing, Model, Project, Settings, Task
from scorecard.records.model import PassK
from scorecard.records.overrides import ToolFilter
from scorecard.records.registry import read_listing
from scorecard.records.settings import REACH, check_column_name

CONFIG = "scorecard.yaml"
OUTPUTS = ("SCORECARD.md", "AGENTIC.md", "tools.lock.json")


def find_config(given: Path | None) -> Path:
    if given:
        return (given / CONFIG if given.is_dir() else given).absolute()
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / CONFIG).is_file():
            return folder / CONFIG
    raise BadInput(f"there is no {CONFIG} here or above. Run `scorecard init`, or name one with --config.")


def load_servers(config: Path) -> Project:
    """The settings and the overrides alone, whatever state the models and the tasks are in."""
    return _read_servers(config, read_yaml(config))


def load_project(config: Path, *, needs_models: bool = True) -> Project:
    root, document = config.parent, read_yaml(config)
    bare = _read_servers(config, document)
    settings, places = bare.settings, bare.server_places
    models, model_places = _read_models(root / settings.models, document, settings, needed=needs_models)

    ours = {config, root / settings.models}
    if isinstance(settings.overrides, str):
        ours.add(root / settings.overrides)
    files = [file for file in find_files(root, settings.tasks) if file not in ours]
    outputs = [root / name for name in (settings.results, settings.badges, *OUTPUTS) if name]
    # A project may lie inside a skill's folder, and its tasks hold the answers.
    skills = SkillFolder(bare.skills_folder, private=[*ours, *files, *outputs])
    reader = TaskReader(root, settings, skills)
    tasks = tuple(task for file in files for task in reader.read(file))
    warnings = list(warnings_about(skills.used, tasks))
    if "tasks" in settings.model_fields_set:
        unmatched = [pattern for pattern in settings.tasks if not find_files(root, (pattern,))]
        warnings += [f"{document.place('tasks')}: '{pattern}' matches no file." for pattern in unmatched]

    for model in models:
        _check_pass_k(model, tasks, model_places[model.tag])

    servers = settings.servers.items()
    return replace(
        bare,
        models=models,
        tasks=tasks,
        skills=skills.used,
        saved={name: read_saved_tools(root / s.tools, places[name]) for name, s in servers if s.tools},
        setups={name: hash_setup(s, root, places[name], outputs) for name, s in sorted(servers) if s.execute},
        launches={name: hash_launch(s) for name, s in sorted(servers) if s.execute},
        model_places=model_places,
        warnings=tuple(warnings),
    )


def _check_pass_k(model: Model, tasks: Iterable[Task], place: Place) -> None:
    ids = [task.id for task in tasks if is_job(task)]
    for pattern in model.pass_k.scenarios if model.pass_k else ():
        if not any(map(PassK(scenarios=(pattern,)).covers, ids)):
            raise BadInput(f"'{pattern}' in 'pass_k' matches no job. {suggest(pattern, ids)}", place)


def read_saved_tools(path: Path, named_at: Place | None = None) -> Listing:
    """A tools/list result, bare or in its JSON-RPC envelope."""
    saved, place = read_json(path, named_at), Place(shown_path(path))
    saved = saved.get("result", saved) if isinstance(saved, dict) else {"tools": saved}
    if not isinstance(saved, dict) or not isinstance(saved.get("tools"), list):
        raise BadInput('expected an object with a "tools" list. Save the result of tools/list.', place)
    try:
        return read_listing(saved["tools"], saved.get("instructions"))
    except ValueError as error:
        raise BadInput(f"{error}.", place) from None


def _read_servers(config: Path, document: Document) -> Project:
    settings, places, filters = _read_settings(document, config.parent)
    if isinstance(settings.overrides, str):
        file = config.parent / settings.overrides
        overrides, locate = read_overrides_file(file, settings.servers, document.place("overrides"))
    else:
        overrides, locate = read_overrides(document, settings.servers, "overrides")
    bare = Project(config=config, settings=settings, models=(), tasks=(), server_places=places, filters=filters)
    return replace(bare, overrides=overrides, locate_override=locate)


def _read_settings(document: Document, root: Path) -> tuple[Settings, dict[str, Place], dict[str, ToolFilter]]:
    if not isinstance(document.value, dict):
        problem = "the file is empty" if document.value is None else "expected a mapping"
        raise BadInput(f"{problem}. Start it with 'servers:'.", Place(document.file))
    # Overrides are read by themselves, and their texts reach the model as they are written.
    written = {key: value for key, value in document.value.items() if key != "overrides" or isinstance(value, str)}
    given = {key: v if key == "servers" else expand(v, document.place(key)) for key, v in written.items()}
    servers, at = given.get("servers") or {}, document.place("servers")
    filters: dict[str, ToolFilter] = {}
    if isinstance(servers, str):
        client = root / Path(expand(servers, at)).expanduser()
        servers, places, filters = read_client_config(client, at, root)
    else:
        places = {name: document.place("servers", name) for name in servers} if isinstance(servers, dict) else {}
        servers = {name: _expand_early(servers[name], REACH, place) for name, place in places.items()} or servers
    settings = validate(Settings, given | {"servers": servers}, document)
    if not given.keys() & {"servers", "skills", "skill_mode"}:
        raise BadInput("'servers' is missing. Add it; 'servers: {}' will do for inline tools.", Place(document.file))
    for name, place in places.items():
        check_column_name("server", name, place)
    return with_checked_combinations(settings, document), places, filters


def _expand_early(entry: Any, late: tuple[str, ...], place: Place) -> Any:
    """Fills in variables, except in the keys that are needed only to reach a server or a model."""
    if not isinstance(entry, dict):
        return entry
    return {key: value if key in late else expand(value, place) for key, value in entry.items()}


def _read_models(
    path: Path, config: Document, settings: Settings, *, needed: bool
) -> tuple[tuple[Model, ...], dict[str, Place]]:
    """A project that only locks or lints needs no models.yaml. Unless they are `needed`, the file may be empty too."""
    if not path.exists() and not (settings.judge or (needed and "models" in settings.model_fields_set)):
        return (), {}
    document = read_yaml(path, config.place("models"))
    if document.value is None and not (settings.judge or needed):
        return (), {}
    if document.value is None:
        raise BadInput("the file names no model. Add one, such as '- {tag: \"qwen3:8b\"}'.", Place(document.file))
    models = []
    places: dict[str, Place] = {}
    for position, item in entries(document, "models"):
        place, item = document.place(position), {"tag": item} if isinstance(item, str) else item
        model = validate(Model, _expand_early(item, ("base_url",), place), document, position)
        if model.tag in places:
            raise BadInput(f"duplicate: the tag '{model.tag}' is also at {places[model.tag]}. Rename one.", place)
        models.append(model)
        places[model.tag] = place
    if settings.judge and settings.judge.model not in places:
        remedy = suggest(settings.judge.model, places)
        raise BadInput(f"the judge '{settings.judge.model}' is not in {document.file}. {remedy}", config.place("judge"))
    return tuple(models), places
