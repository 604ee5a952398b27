"""Checks the size and depth of JSON before parsing, which may take 50 times its size in memory."""

import numpy as np

from app.errors import TooLarge

_MAX_DEPTH = 32
_MAX_PART_VALUES = 50_000
_MAX_OUTER_KEYS = 1000
_OUTER_DEPTH = 2
_STEP_BYTES = 2**20
_AS_LISTS = bytes.maketrans(b"{}", b"[]")
_NOT_MARKS = bytes(set(range(256)) - set(b'"{}[],:'))


def check_json_limits(content: bytes | bytearray, max_values: int, remedy: str) -> int:
    """Raises `TooLarge`, or returns the number of keys. Bad syntax is left to the parser."""
    # A value brings at most a comma, a colon and two brackets.
    punctuation = _punctuation(content, 4 * max_values)
    marks = np.frombuffer(punctuation, np.uint8)
    opens = marks == ord("[")
    # Eight bits are enough: the depth passes its limit before it wraps.
    depth = np.cumsum(opens.view(np.int8) - (marks == ord("]")).view(np.int8), dtype=np.int8)
    if depth.max(initial=0) > _MAX_DEPTH:
        raise TooLarge(f"The body is nested more than {_MAX_DEPTH} deep. Send a flatter one.")
    containers = punctuation.count(b"[")
    if containers + punctuation.count(b",") > max_values or containers > max_values // 4:
        raise TooLarge(
            f"The body has more than {max_values:,} values, or more than "
            f"{max_values // 4:,} objects and lists. {remedy}"
        )
    # Validation stops at the first wrong case or prediction, so these two bound its errors.
    is_inner = depth > _OUTER_DEPTH
    if np.count_nonzero(marks[~is_inner] == ord(":")) > _MAX_OUTER_KEYS:
        raise TooLarge(
            f"The body has more than {_MAX_OUTER_KEYS:,} keys in its first two levels. "
            "Send cases and predictions as lists."
        )
    if b"\1" * (_MAX_PART_VALUES + 1) in is_inner[opens | (marks == ord(","))].tobytes():
        raise TooLarge(
            f"One case, prediction or setting has more than {_MAX_PART_VALUES:,} values. "
            "Send a smaller one."
        )
    return punctuation.count(b":")


def _punctuation(content: bytes | bytearray, enough: int) -> bytearray:
    """The brackets, commas and colons that are outside strings. Braces become brackets."""
    found, in_string, escape = bytearray(), 0, b""
    for start in range(0, len(content), _STEP_BYTES):
        step = (escape + content[start : start + _STEP_BYTES]).replace(b"\\\\", b"")
        escape = b"\\" if step.endswith(b"\\") else b""
        marks = step.replace(b'\\"', b"").translate(_AS_LISTS, _NOT_MARKS)
        pieces = marks.replace(b'""', b"").split(b'"')
        found += b"".join(pieces[in_string::2])
        in_string = (in_string + len(pieces) - 1) % 2
        if len(found) > enough:
            break
    return found
