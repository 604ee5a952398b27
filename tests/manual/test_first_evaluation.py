"""The first evaluation, on its real model, prints what its page shows."""

import re
import shutil
from pathlib import Path

import pytest

from tests.manual.pages import EXAMPLES, blocks_of, commands_of, is_shipped
from tests.support.processes import phrasegate

PAGE = Path("docs/start/first-evaluation.md")
_DECIMAL = r"\d+\.\d+"


def words_and_figures(output):
    """Without the evaluation's id, or anything that depends on the terminal's width."""
    output = re.sub(r"─+|Evaluation \w+", "", output)
    figures = list(map(float, re.findall(_DECIMAL, output)))
    return re.sub(_DECIMAL, "#", output).split(), figures


def test_the_page_quotes_the_example_files():
    quoted = blocks_of(PAGE, "csv") + blocks_of(PAGE, "yaml")
    assert [is_shipped(text) for text in quoted] == [True, True, True]


def test_the_page_shows_what_the_command_prints(tmp_path):
    folder = shutil.copytree(EXAMPLES / "insulin", tmp_path / "insulin")
    (arguments,) = commands_of(blocks_of(PAGE, "sh")[-1])
    result = phrasegate(*arguments, cwd=folder, database_url=f"sqlite:///{tmp_path}/a.db")
    assert result.returncode == 1, result.stderr
    assert (folder / "report.html").exists()

    (shown,) = blocks_of(PAGE, "text")
    words, figures = words_and_figures(result.stdout)
    shown_words, shown_figures = words_and_figures(shown)
    assert words == shown_words
    # Another CPU can round a last digit the other way.
    assert figures == pytest.approx(shown_figures, abs=0.011)
