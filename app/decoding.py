"""Tells UTF-8, UTF-16, UTF-32 and Windows-1252 apart, with charset-normalizer."""

from charset_normalizer import from_bytes

WINDOWS_1252 = "windows-1252"
# The library's names, each with a codec that keeps a byte-order mark out of the text.
_CODECS = {"ascii": "utf-8", "utf_8": "utf-8-sig", "cp1252": WINDOWS_1252} | {
    f"utf_{form}": f"utf-{form.replace('_', '-')}"
    for form in ("16", "16_le", "16_be", "32", "32_le", "32_be")
}


def detect_encoding(content: bytes) -> str | None:
    """The codec that reads these bytes best, or None if none does. They must end a character."""
    # Doses, codes and JSON look like noise to the library, and a declared encoding may be stale.
    found = from_bytes(content, cp_isolation=[*_CODECS], threshold=1, preemptive_behaviour=False)
    return _CODECS[best.encoding] if (best := found.best()) else None
