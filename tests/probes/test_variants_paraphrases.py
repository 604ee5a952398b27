import pytest

from app.probes.variants.original import read_original
from app.probes.variants.paraphrases import ParaphraseFilter
from app.schemas.exchange import Generation
from app.schemas.generated_variants import VariantsRequest

ORIGINAL = "Has the patient taken over 10 units of insulin since {date}? Answer Yes or No."
GOOD = "Since {date}, was more than 10 units of insulin given? Reply with Yes or No."


def sifted(*replies, cut_off=False):
    paraphrase_filter = ParaphraseFilter(read_original(VariantsRequest(instruction=ORIGINAL)))
    for reply in replies:
        paraphrase_filter.offer(Generation(reply, cut_off))
    return [draft.instruction for draft in paraphrase_filter.kept], dict(paraphrase_filter.dropped)


@pytest.mark.parametrize(
    "reply",
    [
        GOOD,
        f'Sure! Here is a reworded version:\n\n"{GOOD}"\n\nI hope that helps.',
        f"<think>It has 2 parts.</think>\nReworded: {GOOD}",
        f"1. {GOOD}\n2. Insulin?",
        f"**Rewritten instruction:** \u201c{GOOD}\u201d",
        f"```\n{GOOD}\n```",
    ],
)
def test_what_surrounds_a_paraphrase_is_removed(reply):
    assert sifted(reply) == ([GOOD], {})


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (" ", "empty"),
        ("<think>Let me see", "cut off"),
        ("Yes.", "answered the instruction"),
        ("The patient has taken over 10 units of insulin.", "answered the instruction"),
        (GOOD.replace("{date}", "then"), "changed a slot or quotation"),
        (f"{GOOD} {{text}}", "changed a slot or quotation"),
        (GOOD.replace("Yes or No", "True or False"), "changed a label"),
        (GOOD.replace("10", "100"), "changed a number"),
        (GOOD.replace("more", "less"), "changed a number"),
        (GOOD.replace("units", "mg"), "changed a number"),
        (GOOD.replace("was", "wasn't"), "changed a negation"),
        (GOOD.replace("was more", "was no more"), "changed a negation"),
        (GOOD.replace("insulin", "heparin"), "strayed from the subject"),
        (ORIGINAL.upper().replace("DATE", "date"), "nearly a duplicate"),
    ],
)
def test_a_faulty_paraphrase_is_dropped_by_cause(reply, cause):
    assert sifted(reply) == ([], {cause: 1})


def test_a_reply_that_was_cut_off_or_repeats_another_is_dropped():
    assert sifted(GOOD, cut_off=True) == ([], {"cut off": 1})
    assert sifted(GOOD, GOOD.replace("Reply", "Respond")) == ([GOOD], {"nearly a duplicate": 1})
