"""Predictors by name, and the ``NAME:key=value`` notation."""

import importlib
import pkgutil
import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any, Literal, get_args, get_origin

import pandas as pd

from gardenpath import predictors
from gardenpath.core.errors import InputError, suggestion
from gardenpath.predictors.base import Predictor

_REGISTRY: dict[str, type[Predictor]] = {}
_BOOLEANS = {"true": True, "yes": True, "false": False, "no": False}


def register[Class: type[Predictor]](name: str) -> Callable[[Class], Class]:
    """Make a predictor class available as ``-p name``."""

    def add(predictor: Class) -> Class:
        predictor.name = name
        _REGISTRY[name] = predictor
        return predictor

    return add


def registered() -> dict[str, type[Predictor]]:
    for module in pkgutil.iter_modules(predictors.__path__):
        importlib.import_module(f"{predictors.__name__}.{module.name}")
    return dict(sorted(_REGISTRY.items()))


def parse(text: str) -> Predictor:
    """Build a predictor from text such as ``surprisal:boundary=raw,as=raw``."""
    name, _, options = (part.strip() for part in text.partition(":"))
    known = registered()
    if (name := name.lower()) not in known:
        raise InputError(f"There is no predictor {name!r}. {suggestion(name, known)}")
    kinds = {"as" if f.name == "rename" else f.name: f.type for f in fields(known[name])}
    settings = {}
    # A comma separates options only before a key, so that a file's name may hold one.
    for option in filter(None, re.split(r",\s*(?=\w+\s*=)", options)):
        key, _, value = (part.strip() for part in option.partition("="))
        if key not in kinds:
            raise InputError(f"{name} has no option {key!r}. {suggestion(key, kinds)}")
        if not value or key in settings:
            raise InputError(f"-p {text}: give {key} one value, as {key}=VALUE.")
        settings[key] = _convert(value, kinds[key], f"{name}:{key}")
    rename = settings.pop("as", None)
    return known[name](**settings, rename=rename)


def _convert(value: str, kind: Any, option: str) -> Any:
    if get_origin(kind) is Literal:
        return value.lower()
    kind = next(iter(get_args(kind)), kind)
    try:
        return _BOOLEANS[value.lower()] if kind is bool else kind(value)
    except (KeyError, ValueError) as error:
        wanted = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
        raise InputError(f"{option} must be {wanted}, not {value!r}.") from error


def list_predictors() -> pd.DataFrame:
    """Return each predictor's name, meaning, unit and options."""
    rows = []
    for name, predictor in registered().items():
        options = []
        for setting in fields(predictor):
            if get_origin(setting.type) is Literal:
                options.append(f"{setting.name}={'|'.join(get_args(setting.type))}")
            elif setting.name != "rename":
                default = "" if setting.default is None else f"={str(setting.default).lower()}"
                options.append(setting.name + default)
        unit = ", ".join(dict.fromkeys(predictor.units.values())).replace("nats", "bits or nats")
        rows.append((name, summary(predictor), unit, ", ".join(options)))
    return pd.DataFrame(rows, columns=["name", "meaning", "unit", "options"])


def summary(predictor: type[Predictor]) -> str:
    return (predictor.__doc__ or "").strip().split("\n")[0]
