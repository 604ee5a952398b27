"""Small things that many packages do to text."""


def plain(text: str) -> str:
    """One line, with no control character for a terminal to obey or for XML to refuse."""
    return "".join(one if one.isprintable() else " " for one in text)


def storable(text: str | None) -> str:
    """JSON can carry half a surrogate pair, which UTF-8 cannot."""
    return (text or "").encode(errors="replace").decode()


def capitalised(text: str) -> str:
    """With a capital, and the rest as it is."""
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str) -> str:
    """For a noun whose plural adds an s."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def cased_like(word: str, replacement: str) -> str:
    if word.isupper():
        return replacement.upper()
    return capitalised(replacement) if word[:1].isupper() else replacement


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())
