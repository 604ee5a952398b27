"""Tells UTF-8, UTF-16, UTF-32 and Windows-1252 apart, with charset-normalizer."""

import math
import re

import charset_normalizer

WINDOWS_1252 = "windows-1252"
BLOCK = 1 << 20
"""A stream is read this much at a time, and at most two blocks are sampled."""
_THROUGH_FIRST_NON_ASCII_LINE = re.compile(rb"\xef\xbb\xbf|[\0-\x7f]*[^\r\n]{0,4096}[\x80-\xbf]*")
# The library's names, each with a codec that keeps a byte-order mark out of the text.
_MARKED = {"utf_16": "utf-16", "utf_32": "utf-32"}
_NARROW = {"utf_8": "utf-8-sig", "cp1252": WINDOWS_1252}
_WIDE = {f"utf_{bits}_{end}": f"utf-{bits}-{end}" for bits in (16, 32) for end in ("le", "be")}


def detect_encoding(content: bytes) -> str | None:
    """The codec that reads these bytes, or None if none does. They must end a character."""
    # Almost any bytes pass for Chinese in unmarked UTF-16, so it is offered only after a NUL.
    codecs = _MARKED | (_WIDE if b"\0" in content[:2] else _NARROW)
    matches = charset_normalizer.from_bytes(
        content,
        cp_isolation=list(codecs),
        threshold=math.inf,  # Doses, codes and JSON look like noise to the library.
        preemptive_behaviour=False,  # A declaration in the file may be out of date.
        steps=1,
    )
    # The library's best match can be `Âµg` for a `µg` in valid UTF-8, or Chinese for English.
    best = min(matches, key=lambda m: (m.encoding != "utf_8", str(m)[:1] > "ÿ"), default=None)
    return codecs[best.encoding] if best else None


def encoding_sample(block: bytes) -> bytes:
    """A block through its first line that is not ASCII, cut between two characters.

    Judging no more than that line makes a stray byte later in a UTF-8 file an error.
    """
    line_end = next(_THROUGH_FIRST_NON_ASCII_LINE.finditer(block)).end()
    # After two ASCII bytes, a multiple of four is between characters in every encoding.
    aligned = range(line_end + -line_end % 4, len(block), 4)
    ends = (end for end in aligned if block[end - 2 : end].isascii())
    is_end_of_file = len(block) < 2 * BLOCK
    return block[: next(ends, len(block) if is_end_of_file else line_end)]
