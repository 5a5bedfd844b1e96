"""Labels that a spreadsheet would run as formulas, made safe in CSV output and restored on reading."""

import re

_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


def protect(label: str) -> str:
    """The label, after an apostrophe if it starts with = + - or @ and is not a number."""
    return "'" + label if _needs_apostrophe(label) else label


def unprotect(text: str) -> str:
    """The inverse of `protect`."""
    return text[1:] if text.startswith("'") and _needs_apostrophe(text[1:]) else text


def _needs_apostrophe(label: str) -> bool:
    # A label that already looks protected gets one more apostrophe, or it would lose its own.
    bare = label.lstrip("'").lstrip()
    return bare.startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(bare)
