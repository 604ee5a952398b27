"""The manual's pages, their blocks of code, and the example files that they use."""

import re
import shlex
from pathlib import Path

import pytest

PAGES = [Path("README.md"), Path("examples/README.md"), *sorted(Path("docs").rglob("*.md"))]
EXAMPLES = Path("examples")


def blocks_of(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def blocks(language):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, text in enumerate(blocks_of(page, language))
    ]


def commands_of(script):
    """Each command of a block of `phrasegate` commands, as its arguments."""
    lines = script.replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines]


def is_shipped(text):
    """Whether a block is an example file, or the start of one."""
    return any(file.read_text().startswith(text) for file in EXAMPLES.rglob("*.*"))
