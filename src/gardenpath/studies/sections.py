"""A section of a study file, which knows its lines and what its keys may hold."""

import inspect
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAliasType, get_args, get_origin

from gardenpath.core.errors import InputError, check_choice, suggestion

Options = dict[str, Any]

_NOT_OPTIONS = ("progress", "participant_maps", "segment", "scheduler", "words")
_HEADER = re.compile(r"\s*\[\[?\s*([\w-]+)\s*\]")
_KEY = re.compile(r"""\s*["']?([\w-]+)["']?\s*=""")


@dataclass(frozen=True, eq=False)
class Section:
    """``lines`` are its header's and those under it, with their numbers."""

    path: Path
    kind: str
    options: Options
    lines: list[tuple[int, str]]

    def place(self, key: str = "", text: str = "") -> str:
        """Name the line of a key, or the first from there that holds some text."""
        keyed = (
            n for n, (_, line) in enumerate(self.lines) if (m := _KEY.match(line)) and m[1] == key
        )
        headed = (
            n
            for n, (_, line) in enumerate(self.lines)
            if (m := _HEADER.match(line)) and m[1] == key
        )
        rest = self.lines[next(keyed, next(headed, 0)) :]
        holding = [number for number, line in rest if text in line]
        return f"{self.path}, line {[*holding, *(number for number, _ in rest), 1][0]}"

    @contextmanager
    def blamed(self, key: str = "", text: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.place(key, text)}: {error}") from error

    def check(
        self, types: dict[str, tuple[type, ...]], required: Sequence[str] = (), function: Any = None
    ) -> None:
        for key, value in self.options.items():
            with self.blamed(key):
                if key not in types:
                    raise InputError(f"{key!r} is not an option here. {suggestion(key, types)}")
                items = value if isinstance(value, list) and dict not in types[key] else []
                if type(value) not in types[key] or not all(
                    isinstance(item, str) for item in items
                ):
                    raise InputError(f"{key} cannot be {value!r}. Check its quotes and brackets.")
                if key in getattr(function, "choices", ()):
                    check_choice(key, value, function.choices[key])
        if absent := [key for key in required if key not in self.options]:
            raise InputError(f"{self.place()}: [{self.kind}] needs {absent[0]!r}.")

    def filled(self, choices: Options) -> Section:
        """Put each of a grid's choices in place of its ``{name}``."""

        def fill(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(fill, value))
            for name, choice in choices.items():
                if value == f"{{{name}}}":
                    return choice
                if isinstance(value, str):
                    text = str(choice).lower() if isinstance(choice, bool) else str(choice)
                    value = value.replace(f"{{{name}}}", text)
            return value

        return replace(self, options={key: fill(value) for key, value in self.options.items()})

    def uses(self, name: str) -> bool:
        return f"{{{name}}}" in repr(self.options)


def sections(path: Path, text: str, content: Options, kind: str) -> list[Section]:
    """Return the sections of one kind, each with its lines."""
    blocks: list[list[tuple[int, str]]] = []
    is_inside = False
    for number, line in enumerate(text.split("\n"), 1):
        if (header := _HEADER.match(line)) and (is_inside := header[1] == kind):
            blocks.append([])
        if is_inside:
            blocks[-1].append((number, line))
    given = content.get(kind, [])
    tables = given if isinstance(given, list) else [given]
    if not all(isinstance(table, dict) for table in tables):
        raise InputError(f"{path}: {kind} must be a section, as [{kind}].")
    blocks += [[]] * len(tables)
    return [
        Section(path, kind, dict(table), lines)
        for table, lines in zip(tables, blocks, strict=False)
    ]


def option_types(function: Callable[..., Any]) -> dict[str, tuple[type, ...]]:
    """Return the TOML types of a function's keyword options."""
    parameters = inspect.signature(function).parameters.values()
    return {
        parameter.name: _toml_types(parameter.annotation)
        for parameter in parameters
        if parameter.kind is parameter.KEYWORD_ONLY and parameter.name not in _NOT_OPTIONS
    }


def _toml_types(annotation: Any) -> tuple[type, ...]:
    if isinstance(annotation, TypeAliasType):
        return _toml_types(annotation.__value__)
    if annotation in (bool, int, str):
        return (annotation,)
    if annotation is float:
        return int, float
    if getattr(get_origin(annotation), "__name__", "") == "Sequence":
        return (list,)
    return tuple(kind for part in get_args(annotation) for kind in _toml_types(part))
