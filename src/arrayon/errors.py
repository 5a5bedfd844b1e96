"""The errors that users are meant to read, and the checks of option values that raise them."""

import math
import unicodedata
from collections.abc import Collection
from difflib import get_close_matches
from numbers import Integral, Real


class ArrayonError(ValueError):
    """Bad input. The message names the cause, and the command prints it without a traceback."""


class UnsupportedError(ArrayonError):
    """A model cannot take this data, though another may."""


def plain(word: str) -> str:
    """Without what people vary when they type the same word twice."""
    return unicodedata.normalize("NFKC", word).casefold().rstrip(".")


def near_matches(word: str, known: Collection[str]) -> str:
    """A sentence that offers the known words closest to `word`, or nothing."""
    alike = [other for other in known if plain(other) == plain(word)]
    matches = alike[:3] or get_close_matches(word, list(known), n=3)
    return f" Did you mean {' or '.join(map(repr, matches))}?" if matches else ""


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ArrayonError(f"Unknown {name} {value!r}. Choose from: {', '.join(choices)}.")


def check_flag(name: str, value: object, *, optional: bool = False) -> None:
    # NumPy's booleans are known by their type's name, since this module must not wait for NumPy.
    if type(value).__name__ not in ("bool", "bool_") and not (value is None and optional):
        raise ArrayonError(f"{name} must be True or False, not {value!r}.")


def check_whole(
    name: str, value: object, least: int, most: float = math.inf, *, optional: bool = False
) -> None:
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise ArrayonError(f"{name} must be a whole number {span}, not {value!r}.")


def check_positive(name: str, value: object) -> None:
    """Refuse anything but None or a finite number above zero."""
    if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise ArrayonError(f"{name} must be a positive number, not {value!r}.")


def check_probability(name: str, value: object, *, ends: bool = True, optional: bool = False) -> None:
    """Refuse anything but a number from 0 to 1, with or without the two ends."""
    if value is None and optional:
        return
    if not (isinstance(value, Real) and 0 <= float(value) <= 1 and (ends or 0 < float(value) < 1)):
        span = "from 0 to 1" if ends else "above 0 and below 1"
        raise ArrayonError(f"{name} must be a number {span}, not {value!r}.")
