"""Reading a study file, and checking it before any work starts."""

import inspect
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args, get_origin

from gardenpath.analyses.comparison import compare
from gardenpath.analyses.conditions import condition_effects
from gardenpath.analyses.fmri.analysis import fmri
from gardenpath.core import files
from gardenpath.core.errors import InputError, suggestion
from gardenpath.core.files import PathLike
from gardenpath.core.version import FORMAT_VERSION, check_format
from gardenpath.predictors.annotation import annotate
from gardenpath.stimuli.reader import read_stimuli

Table = dict[str, Any]

_TOP = {"format_version": int, "title": str, "note": str, "stimuli": dict, "annotate": dict}
_TOP |= {"compare": list, "fmri": list, "conditions": list, "published": list}
_NOT_OPTIONS = ("progress", "participant_maps", "segment")
_PUBLISHED = {"source": str, "note": str, "compare": str, "measure": str, "values": dict}
# Each analysis's call, the keys that stand for its data, and the keys that it must have.
_ANALYSES: dict[str, tuple[Callable[..., Any], dict[str, Any], list[str]]] = {
    "compare": (compare, {"responses": (str, list), "responses_file": str}, ["responses", "add"]),
    "fmri": (fmri, {"bold": (str, list)}, ["bold"]),
    "conditions": (condition_effects, {}, ["measures", "condition", "levels", "critical"]),
}


@dataclass(frozen=True)
class Study:
    """A checked study file. Each section holds the options of the call that it is named after."""

    path: Path
    title: str
    note: str | None
    stimuli: Table
    annotate: Table
    analyses: dict[str, tuple[str, Table]]
    published: list[Table]

    @property
    def inputs(self) -> list[Path]:
        """The files that the study may name."""
        sections = [self.stimuli, *(options for _, options in self.analyses.values())]
        values = [value for section in sections for value in section.values()]
        names = [
            name for value in values for name in (value if isinstance(value, list) else [value])
        ]
        return [self.path.parent / name for name in names if isinstance(name, str) and "." in name]


def read_study(path: PathLike) -> Study:
    path = Path(path)
    try:
        content = tomllib.loads(files.read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    check_format(content.get("format_version", FORMAT_VERSION), path)
    for kind in _ANALYSES:
        if isinstance(content.get(kind), dict):
            content[kind] = [content[kind]]
    _check(content, _TOP, ["stimuli"], f"{path}")

    stimuli = content["stimuli"]
    sources = {"path": (str, list), "data": str, "part": str}
    _check(stimuli, _options(read_stimuli) | sources, [], f"{path}, [stimuli]")
    if ("path" in stimuli) == ("data" in stimuli):
        raise InputError(f"{path}, [stimuli]: give either path, or data (a public data set).")
    predictors = content.get("annotate", {"predictors": []})
    _check(
        predictors, _options(annotate) | {"predictors": list}, ["predictors"], f"{path}, [annotate]"
    )

    analyses: dict[str, tuple[str, Table]] = {}
    for kind, (function, data, required) in _ANALYSES.items():
        for number, options in enumerate(content.get(kind, []), 1):
            place = f"{path}, [[{kind}]] {number}"
            _check(
                options, _options(function) | data | {"name": str, "title": str}, required, place
            )
            name = options.pop("name", f"{kind}-{number}")
            if name in (*analyses, "figures", "published") or not re.fullmatch(r"\w[\w-]*", name):
                raise InputError(f"{place}: {name!r} will be a folder. Use a new, plain name.")
            analyses[name] = kind, options
    comparisons = [name for name, (kind, _) in analyses.items() if kind == "compare"]
    for number, figures in enumerate(content.get("published", []), 1):
        place = f"{path}, [[published]] {number}"
        _check(figures, _PUBLISHED, ["source", "compare", "measure", "values"], place)
        if figures["compare"] not in comparisons:
            raise InputError(f"{place}: {suggestion(figures['compare'], comparisons)}")
    title, published = content.get("title", path.stem), content.get("published", [])
    return Study(path, title, content.get("note"), stimuli, predictors, analyses, published)


def _options(function: Callable[..., Any]) -> dict[str, Any]:
    """Return the TOML types of a function's keyword options."""
    parameters = inspect.signature(function).parameters.values()
    return {
        parameter.name: _toml_types(parameter.annotation)
        for parameter in parameters
        if parameter.kind is parameter.KEYWORD_ONLY and parameter.name not in _NOT_OPTIONS
    }


def _toml_types(annotation: Any) -> tuple[type, ...]:
    if annotation in (bool, int, str):
        return (annotation,)
    if annotation is float:
        return int, float
    if getattr(get_origin(annotation), "__name__", "") == "Sequence":
        return (list,)
    return tuple(kind for part in get_args(annotation) for kind in _toml_types(part))


def _check(table: Any, allowed: dict[str, Any], required: list[str], place: str) -> None:
    if not isinstance(table, dict):
        raise InputError(f"{place} must be a section with keys and values.")
    for key, value in table.items():
        if key not in allowed:
            raise InputError(f"{place}: {key!r} is not an option here. {suggestion(key, allowed)}")
        is_section = key in (*_ANALYSES, "published")
        items = value if isinstance(value, list) and not is_section else []
        if not isinstance(value, allowed[key]) or not all(isinstance(item, str) for item in items):
            raise InputError(f"{place}: {key} cannot be {value!r}. Check its quotes and brackets.")
    if absent := [key for key in required if key not in table]:
        raise InputError(f"{place} needs {absent[0]!r}.")
