"""Finding the files and models that a study names, and noting which they were."""

import glob
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gardenpath.core import defaults, files
from gardenpath.core.errors import InputError, check_choice
from gardenpath.core.journal import resumable
from gardenpath.core.order import natural
from gardenpath.datasets.catalogue import DATASETS, load_data
from gardenpath.predictors import calibration, registry
from gardenpath.predictors.base import Predictor
from gardenpath.pretrained.source import locate
from gardenpath.studies.sections import Options, Section

_NOT_FILES = ("glasser", "none")
_LARGE = 2**24


@dataclass(frozen=True)
class Public:
    """A part of a public data set, which is loaded only when needed."""

    name: str
    part: str | None = None

    def __post_init__(self) -> None:
        check_choice("The data set", self.name, DATASETS)
        if self.part:
            check_choice(f"The part of {self.name}", self.part, DATASETS[self.name].parts)


def loaded(value: Any) -> Any:
    return load_data(value.name, value.part) if isinstance(value, Public) else value


class Inputs:
    """
    Attributes
    ----------
    checksums : of each file, by its path from the study's folder
    revisions : of each model, by the name that the study gives it
    """

    def __init__(self, folder: Path, pinned: dict[str, str]) -> None:
        self._folder, self._pinned = folder, pinned
        self.checksums: dict[str, str] = {}
        self.revisions: dict[str, str] = {}

    @property
    def paths(self) -> list[Path]:
        return [self._folder / name for name in self.checksums]

    def located(self, section: Section, keys: tuple[str, ...]) -> Options:
        """Return the section's options, with paths in place of these keys' names."""
        options = dict(section.options)
        for key in filter(options.__contains__, keys):
            with section.blamed(key):
                given = options[key]
                if isinstance(given, list):
                    options[key] = [path for name in given for path in self._paths(name)]
                elif given.startswith("data:"):
                    options[key] = Public(*given.removeprefix("data:").split("/", 1))
                elif given not in _NOT_FILES:
                    options[key] = paths if (paths := self._paths(given))[1:] else paths[0]
        return options

    def of(self, options: Options) -> list[str]:
        """Return the checksums of the files behind some located options."""
        values = (one for v in options.values() for one in (v if isinstance(v, list) else [v]))
        paths = [value for value in values if isinstance(value, Path)]
        return [self.checksums[self._name(file)] for path in paths for file in _files(path)]

    def model(self, name: str) -> str:
        own = name
        if (self._folder / name).is_dir():
            own = str(self._folder / name)
        elif name in self._pinned:
            own = f"{name.partition('@')[0]}@{self._pinned[name]}"
        self.revisions[name] = locate(own).revision
        return own

    def predictors(self, section: Section) -> list[Predictor]:
        found, options = [], section.options
        for text in options["predictors"]:
            with section.blamed("predictors", text):
                predictor = registry.parse(text)
            key = (
                "model"
                if "model" in options and predictor.settings().get("model", "") is None
                else "predictors"
            )
            with section.blamed(key, text * (key == "predictors")):
                found.append(
                    self._predictor(
                        predictor.with_defaults(model=options.get("model", defaults.MODEL))
                    )
                )
        return found

    def _predictor(self, predictor: Predictor) -> Predictor:
        settings = predictor.settings()
        moved: dict[str, Any] = {}
        for key in filter(settings.get, ("table", "calibration", "parser")):
            is_named = (
                settings[key] in calibration.NAMED if key == "calibration" else key == "parser"
            )
            if not is_named or (self._folder / settings[key]).is_dir():
                moved[key] = str(self._paths(settings[key])[0])
        for key in ("model", *["embedder"] * (settings.get("distance") == "semantic")):
            if settings.get(key):
                moved[key] = self.model(settings[key])
        return replace(predictor, **moved)

    def _paths(self, name: str) -> list[Path]:
        matches = glob.glob(name, root_dir=self._folder) if "*" in name else [name]  # noqa: PTH207
        paths = [self._folder / match for match in sorted(matches, key=natural)]
        if not paths or not paths[0].exists():
            raise InputError(f"There is no file {name} beside the study.")
        for file in (file for path in paths for file in _files(path)):
            if self._name(file) not in self.checksums:
                self.checksums[self._name(file)] = _checksum(file)
        return paths

    def _name(self, path: Path) -> str:
        return (
            path.relative_to(self._folder) if path.is_relative_to(self._folder) else path
        ).as_posix()


def _files(path: Path) -> list[Path]:
    """A table's sidecar belongs to it."""
    if not path.is_dir():
        return [one for one in (path, path.with_name(path.name + ".json")) if one.is_file()]
    inside = (one for one in path.rglob("*") if one.is_file())
    return sorted(
        one for one in inside if not any(p[0] == "." for p in one.relative_to(path).parts)
    )


def _checksum(path: Path) -> str:
    """A large file is read again only if its size or time has changed."""
    if (facts := path.stat()).st_size < _LARGE:
        return files.checksum(path)
    key = {
        "file": str(path.resolve()),
        "state": [facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns],
    }
    return resumable(key, [0], lambda _: [(0, files.checksum(path))], "Reading", None)[0]
