"""Tells UTF-8, UTF-16, UTF-32 and Windows-1252 apart, with charset-normalizer."""

import math

import charset_normalizer

WINDOWS_1252 = "windows-1252"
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
