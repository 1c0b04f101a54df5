"""The error for bad input, and the log for what was inferred, dropped or rewritten."""

import difflib
import logging
from collections.abc import Callable, Collection, Iterable
from functools import wraps

log = logging.getLogger("gardenpath")


class InputError(ValueError):
    """Input that cannot be used. The message names the place and the remedy."""


def listing(names: Iterable[object], most: int = 20) -> str:
    """Join names for a message, cutting a long list short."""
    shown = [str(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def suggestion(name: str, choices: Iterable[object]) -> str:
    """Finish a message about an unknown name with the nearest and all the choices."""
    known = [str(choice) for choice in choices]
    nearest = difflib.get_close_matches(name, known, n=1)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}The choices are: {listing(known)}."


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{option} cannot be {value!r}. {suggestion(str(value), choices)}")


def choices[**Arguments, Value](
    **allowed: Collection[str],
) -> Callable[[Callable[Arguments, Value]], Callable[Arguments, Value]]:
    """Check a function's keyword options, and list them so that a study can be checked first."""

    def decorate(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
        @wraps(function)
        def checked(*arguments: Arguments.args, **options: Arguments.kwargs) -> Value:
            for name in filter(options.__contains__, allowed):
                check_choice("--" + name.replace("_", "-"), options[name], allowed[name])
            return function(*arguments, **options)

        vars(checked)["choices"] = allowed
        return checked

    return decorate
