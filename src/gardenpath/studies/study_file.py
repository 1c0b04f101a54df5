"""Reading a study file, and spelling out its grid."""

import math
import re
import tomllib
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from gardenpath.core import files
from gardenpath.core.errors import InputError, suggestion
from gardenpath.core.files import PathLike
from gardenpath.core.version import FORMAT_VERSION, check_format
from gardenpath.predictors.annotation import annotate
from gardenpath.stimuli.reader import read_stimuli
from gardenpath.studies.kinds import KINDS
from gardenpath.studies.sections import Options, Section, option_types, sections

_MOST_CELLS = 1000
_RESERVED = ("figures", "published", "grid", "words")
_TEXT, _TEXTS, _SECTIONS = (str,), (str, list), (dict, list)
_TOP: dict[str, tuple[type, ...]] = {"format_version": (int,), "title": _TEXT, "note": _TEXT}
_TOP |= dict.fromkeys(("stimuli", "annotate", "grid"), (dict,))
_TOP |= dict.fromkeys((*KINDS, "published"), _SECTIONS)
_SOURCES = {"path": _TEXTS, "transcript": _TEXTS, "data": _TEXT, "part": _TEXT, "aligner": _TEXT}
_TYPES: dict[str, Any] = {
    "stimuli": option_types(read_stimuli) | _SOURCES,
    "annotate": option_types(annotate) | {"predictors": (list,)},
    "published": dict.fromkeys(("source", "note", "compare", "measure"), _TEXT)
    | {"values": (dict,)},
} | {
    name: option_types(kind.function) | kind.keys | {"name": _TEXT, "title": _TEXT}
    for name, kind in KINDS.items()
}


@dataclass(frozen=True, eq=False)
class Analysis:
    """``name`` ends in the grid's ``choices`` that bear on it, if there are any."""

    name: str
    section: Section
    choices: Options


@dataclass(frozen=True, eq=False)
class Annotation:
    """One word table, and the analyses of it."""

    name: str
    stimuli: Section | None
    annotate: Section
    choices: Options
    analyses: list[Analysis]


@dataclass(frozen=True)
class Study:
    path: Path
    title: str
    note: str | None
    annotations: list[Annotation]
    published: list[Section]


def read_study(path: PathLike) -> Study:
    path = Path(path)
    try:
        content = tomllib.loads(text := files.read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    check_format(content.get("format_version", FORMAT_VERSION), path)
    Section(path, "study", content, list(enumerate(text.split("\n"), 1))).check(_TOP)
    found = {kind: sections(path, text, content, kind) for kind in (*_TYPES, "grid")}
    analyses = [section for kind in KINDS for section in found[kind]]
    if not found["stimuli"] and (not analyses or any(KINDS[s.kind].takes_words for s in analyses)):
        raise InputError(f"{path} needs a section [stimuli].")
    _name(analyses)
    for figures in found["published"]:
        figures.check(_TYPES["published"], ["source", "compare", "measure", "values"])
        names = [one.options["name"] for one in analyses if one.kind in ("compare", "conditions")]
        if (name := figures.options["compare"]) not in names:
            raise InputError(f"{figures.place('compare')}: {suggestion(name, names)}")
    sources = [
        *(found["annotate"] or [Section(path, "annotate", {"predictors": []}, [])]),
        *found["stimuli"],
    ]
    grid = _axes(found["grid"], [*sources, *analyses])
    annotations = []
    for choices in _cells(grid, sources):
        predictors, *stimuli = (_checked(section.filled(choices)) for section in sources)
        own = [
            Analysis(
                _named(section.options["name"], chosen, grid),
                _checked(section.filled(chosen)),
                chosen,
            )
            for section in analyses
            for more in _cells(
                {name: grid[name] for name in grid if name not in choices}, [section]
            )
            for chosen in [choices | more]
        ]
        name = _named("words", choices, grid)
        annotations.append(Annotation(name, next(iter(stimuli), None), predictors, choices, own))
    return Study(
        path, content.get("title", path.stem), content.get("note"), annotations, found["published"]
    )


def _name(analyses: list[Section]) -> None:
    taken = set(_RESERVED)
    for section in analyses:
        number = [one for one in analyses if one.kind == section.kind].index(section) + 1
        name = section.options.setdefault("name", f"{section.kind}-{number}")
        if (
            not isinstance(name, str)
            or name.lower() in taken
            or not re.fullmatch(r"\w[\w-]*", name)
        ):
            raise InputError(
                f"{section.place('name')}: {name!r} will be a folder. Use a new, plain name."
            )
        taken.add(name.lower())


def _axes(given: list[Section], others: list[Section]) -> dict[str, list]:
    """A list where one value belongs is an axis too, named after its key."""
    grid: dict[str, list] = {}
    for section in given:
        for name, values in section.options.items():
            is_used = any(other.uses(name) for other in others)
            if not (isinstance(values, list) and values and is_used and re.fullmatch(r"\w+", name)):
                raise InputError(
                    f"{section.place(name)}: give a list of values, and write {{{name}}} where "
                    "they go."
                )
        grid |= section.options
    for section in others:
        for key, values in section.options.items():
            if (
                isinstance(values, list)
                and values
                and list not in _TYPES[section.kind].get(key, [list])
            ):
                name = key if grid.get(key, values) == values else f"{key}_{len(grid)}"
                grid[name], section.options[key] = values, f"{{{name}}}"
    grid = {
        name: list({repr(one): one for one in values}.values()) for name, values in grid.items()
    }
    if math.prod(map(len, grid.values())) > _MOST_CELLS:
        raise InputError(f"{others[0].path}: its grid has over {_MOST_CELLS:,} cells.")
    return grid


def _cells(grid: dict[str, list], users: list[Section]) -> list[Options]:
    names = [name for name in grid if any(section.uses(name) for section in users)]
    return [dict(zip(names, cell, strict=True)) for cell in product(*map(grid.__getitem__, names))]


def _named(name: str, choices: Options, grid: dict[str, list]) -> str:
    """Choices become part of a file's name; where two would look alike, their numbers do."""
    parts = []
    for axis, choice in choices.items():
        labels = [
            re.sub(r"[^\w-]+", "_", str(one).rpartition("/")[2]).lower()[:40] for one in grid[axis]
        ]
        place = list(map(repr, grid[axis])).index(repr(choice))
        parts.append(f"{axis}-{labels[place] if len(set(labels)) == len(labels) else place + 1}")
    return "/".join([name, *filter(None, ["_".join(parts)])])


def _checked(section: Section) -> Section:
    kind = KINDS.get(section.kind)
    required = kind.required if kind else ["predictors"] * (section.kind == "annotate")
    section.check(_TYPES[section.kind], required, kind.function if kind else annotate)
    if section.kind == "stimuli" and ("path" in section.options) == ("data" in section.options):
        raise InputError(f"{section.place()}: give either path, or data (a public data set).")
    return section
