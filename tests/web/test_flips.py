"""The page of cases whose answer changes."""

import pytest

from app.evaluations.results import flips
from tests.support.pages import page_of, texts
from tests.support.requests import evaluate, make_request


def supplied(task, replies, label, variants=("One?", "Two?"), repeats=1):
    """`replies` has each case's, by repeat and then by wording. None is a missing one."""
    return {
        "model": "vendor",
        "task": {"name": "t", **task},
        "variants": list(variants),
        "cases": [{"id": name, "text": f"Note {name}", "label": label} for name in replies],
        "predictions": [
            {"case": name, "variant": f"v{at % len(variants) + 1}", "repeat": at // len(variants)}
            | {"output": output}
            for name, own in replies.items()
            for at, output in enumerate(own)
            if output is not None
        ],
        "options": {"resamples": 100, "repeats": repeats},
    }


def flips_of(client, request):
    run = evaluate(client, request)
    page = page_of(client, f"/ui/evaluations/{run['id']}/flips")
    return run["report"]["sensitivity"], page


def listed(page):
    return texts(page, "//*[@class='flip']/h2/bdi")


def rows(page):
    return [texts(row, "*") for row in page.xpath("//tbody/tr")]


@pytest.mark.parametrize(
    "task", [{"type": "extraction"}, {"type": "multilabel", "labels": ["insulin", "metformin"]}]
)
def test_lists_are_compared_and_marked_as_in_the_report(client, task):
    replies = {
        "same": ["insulin, metformin", "Metformin, Insulin"],
        "other": ["metformin, insulin", "insulin"],
        "missing": ["insulin", None],
    }
    figures, page = flips_of(client, supplied(task, replies, ["insulin", "metformin"]))
    assert (figures["flip_rate"]["value"], listed(page)) == (0.5, ["other"])
    right, wrong = rows(page)
    assert right[2].endswith("✓ right")
    assert wrong == ["v2 Two?", "insulin", "insulin ✕ wrong 1 found, 1 missed, 0 extra"]


def test_each_wording_is_shown_with_its_reply_and_how_that_was_read(client):
    turned = {"instruction": "<b>Free</b> of it? {text}", "answers": {"Yes": ["No"], "No": ["Yes"]}}
    long = "Well? " * 200 + "End."
    replies = {"a": ["No, not so.", "No", "Hm"], "b": ["Yes", "No", "Yes"]}
    request = supplied({"labels": ["No", "Yes"]}, replies, "Yes", ["On it?", turned, long])
    _, page = flips_of(client, request)
    plain, round_, unread = rows(page)
    assert plain == ["v1 On it?", "No, not so.", "No ✕ wrong"]
    assert round_ == [
        "v2 <b>Free</b> of it? {text}",
        "No",
        "Yes ✓ right Under this wording, “No” means Yes.",
    ]
    assert (unread[1], unread[2][:35]) == ("Hm", "Could not be read ✕ counts as wrong")
    assert long in texts(page, "//*[@id='wordings']/blockquote")
    assert not page.xpath("//*[@id='score']")


def test_a_case_is_shown_at_the_first_repeat_in_which_its_wordings_differ(client):
    replies = {"between": ["Yes", "Yes", "No", "No"], "within": ["Yes", "Yes", "Yes", "No"]}
    figures, page = flips_of(client, supplied({"labels": ["No", "Yes"]}, replies, None, repeats=2))
    assert (figures["flip_rate"]["value"], listed(page)) == (0.25, ["within"])
    assert [row[2] for row in rows(page)] == ["Yes", "No"]
    assert "differ in 1. These are from time 2" in page.text_content()


def test_a_wording_with_no_replies_leaves_nothing_to_compare(client):
    replies = {"a": ["Yes", "No", None]}
    figures, page = flips_of(client, supplied({"labels": ["No", "Yes"]}, replies, "No", "ABC"))
    assert (figures["flip_rate"]["value"], listed(page)) == (None, [])
    assert "The answers cannot be compared." in page.text_content()


def test_the_pages_hold_every_flip_once_and_explain_the_score(client, stand_in, monkeypatch):
    monkeypatch.setattr(flips, "_BATCH", 7)
    stand_in.next_tokens = lambda prompt, _: (
        {"Yes": 0.8, "No": 0.2} if "One?" in prompt and "night" in prompt else {"No": 1}
    )
    run = evaluate(client, make_request(46, variants=["One?", "Two?"]))
    path = f"/ui/evaluations/{run['id']}/flips"
    first = page_of(client, path)
    second = page_of(client, path, cursor=first.xpath("//a[.='More cases']/@href")[0][8:])
    assert listed(first) + listed(second) == [f"c{at}" for at in range(1, 46, 2)]
    assert run["report"]["sensitivity"]["flip_rate"]["value"] == 0.5
    assert rows(first)[0][1:] == [
        "None was written. The chance of each answer was measured.",
        "Yes ✓ right Score 0.80",
    ]
    assert "gave to Yes. From 0.5 up, the answer is Yes." in texts(first, "//*[@id='score']")[0]
