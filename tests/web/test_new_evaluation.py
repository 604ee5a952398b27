"""The form at /ui/new, sent as a browser without JavaScript sends it."""

from contextlib import closing

import pytest
from lxml import html

from app.access import keys
from app.api.ui.new_evaluation.draft import Draft
from app.api.ui.new_evaluation.guesses import Guess, guess_task
from app.api.ui.new_evaluation.limits import limits_of
from app.documents import as_yaml, read_document, typed_document
from app.gate.paths import shapes_of
from app.schemas.access import Scope
from app.schemas.task import Case, Task
from app.store.database import Database
from app.tasks.types import TASK_TYPES
from tests.support.pages import page_of, texts
from tests.support.requests import VARIANTS, evaluate, finish, make_cases, make_request
from tests.support.standin import MODEL
from tests.support.uploads import upload

KEY = "a-key-of-sixteen-characters"
LIMIT = 100_000
QUICK = "options: {resamples: 100}"


@pytest.fixture(scope="module")
def client(start_service, module_database_url, module_stand_in):
    settings = {"database_url": module_database_url, "vllm_urls": [module_stand_in.url]}
    with start_service(**settings, admin_key=KEY, max_upload_bytes=LIMIT) as client:
        client.headers["Authorization"] = f"Bearer {KEY}"
        yield client


def sheet(mark, n=12):
    rows = (
        f"c{i},{mark} note {i}. She takes {'insulin' if i % 2 else 'metformin'}.,"
        f"{i % 2},{'ab'[i % 3 > 0]},{'FM'[i % 4 < 2]}"
        for i in range(n)
    )
    return "notes.csv", "\n".join(["id,note,label,second,sex", *rows])


def post(client, page, action, file=None, scores_file=None, **typed):
    fields = {}
    for name, value in page.xpath("//form[@action='/ui/new']")[0].form_values():
        fields.setdefault(name, []).append(value.removeprefix("\n"))
    chosen = {"file": file, "scores_file": scores_file}
    files = {name: one for name, one in chosen.items() if one} or {"action": (None, action)}
    return client.post("/ui/new", data=fields | typed | {"action": action}, files=files)


def press(client, page, action, status=200, **typed):
    response = post(client, page, action, **typed)
    page = html.fromstring(response.text)
    assert response.status_code == status, errors(page) or response.text
    return page


def errors(page):
    found = {
        one.get("id").removesuffix("-error"): one.text for one in page.xpath("//p[@class='error']")
    }
    assert len(found) == len(page.xpath("//*[@role='alert']//a")), "an error has no field"
    return found


def value(page, name):
    return page.xpath("//form[@action='/ui/new']")[0].fields[name].removeprefix("\n")


def read(client, mark, at=None, **typed):
    return press(client, page_of(client, "/ui/new", **at or {}), "read", file=sheet(mark), **typed)


def worded(client, mark):
    return press(client, read(client, mark), "wordings", prompt=VARIANTS[0], n_wordings="3")


def run(client, plan):
    response = post(client, plan, "run")
    assert response.status_code == 303, errors(html.fromstring(response.text))
    return finish(client, response.headers["location"].replace("/ui/", "/v1/"))


def is_stored(client, dataset):
    return client.get(f"/v1/datasets/{dataset}").status_code == 200


def test_a_spreadsheet_and_a_prompt_make_one_run_and_the_same_request_as_yaml(client, tmp_path):
    form = worded(client, "Whole")
    assert (value(form, "name"), value(form, "labels")) == ("notes", "No\nYes")
    assert "No: 6; Yes: 6" in texts(form, "//dd")
    limits = {"min_accuracy": "70", "min_recall": "60%", "max_flips": "20", "max_gap": "15"}
    plan = press(client, form, "plan", keep=["0", "2"], own="On insulin?", more=QUICK, **limits)
    assert texts(plan, "//*[@id='sample']") == [f"Whole note 0. She takes metformin. {VARIANTS[0]}"]

    evaluation = run(client, plan)
    assert run(client, plan)["id"] == evaluation["id"]
    made = evaluation["provenance"]
    assert [one["id"] for one in made["variants"]][::2] == ["original", "own-1"]
    assert [(r["metric"], r["min"], r["max"]) for r in evaluation["gate"]["policy"]["rules"]] == [
        ("worst_case.balanced_accuracy", 0.7, None),
        ("worst_case.recall", 0.6, None),
        ("sensitivity.flip_rate", None, 0.2),
        ("fairness.*.max_gap.recall", None, 0.15),
    ]
    (path := tmp_path / "request.yaml").write_text(post(client, plan, "download").text)
    preview = client.post("/v1/evaluations/preview", json=read_document(path)).json()
    assert preview["request_hash"] == made["request_hash"]
    assert value(press(client, plan, "change"), "own") == "On insulin?"
    again = page_of(client, "/ui/new", **{"from": evaluation["id"]})
    assert [value(again, name) for name in limits] == ["70", "60", "20", "15"]


def test_a_correction_needs_its_file_and_leaves_no_earlier_upload(client):
    first = press(client, read(client, "Corrected"), "read", file=sheet("Corrected"))
    refused = press(client, first, "plan", 422, label_column="second")
    assert "Choose the file again" in errors(refused)["file"]
    wrong = press(client, first, "read", 422, file=sheet("Corrected"), label_column="none")
    assert "not one of its columns" in errors(wrong)["label_column"]
    assert is_stored(client, value(first, "dataset"))

    second = press(client, refused, "read", file=sheet("Corrected"))
    assert value(second, "labels") == "a\nb"
    assert not is_stored(client, value(first, "dataset"))
    press(client, second, "discard")
    assert not is_stored(client, value(second, "dataset"))


def test_cases_that_were_stored_before_are_not_taken_back(client):
    dataset = client.post("/v1/datasets", files={"file": sheet("Kept")}).json()["id"]
    discarded = press(client, read(client, "Kept"), "discard")
    assert is_stored(client, dataset)
    assert "stays stored" in discarded.text_content()


@pytest.mark.parametrize(
    ("content", "status", "said"),
    [("id,note\n", 422, "holds no rows"), ("x" * (LIMIT + 1), 413, "larger than the limit")],
    ids=["wrong", "oversized"],
)
def test_a_bad_file_is_refused_in_the_form(client, content, status, said):
    page = page_of(client, "/ui/new")
    page = press(client, page, "read", status, file=("a.csv", content), prompt="<b>Mine</b>")
    assert said in errors(page)["file"]
    assert value(page, "prompt") == "<b>Mine</b>"


def test_each_refusal_stands_beside_its_field(client):
    form = worded(client, "Refused")
    for typed, field in [
        ({"min_accuracy": "0.8"}, "min_accuracy"),
        ({"max_gap": "nan"}, "max_gap"),
        ({"max_harm": "5"}, "max_harm"),
        ({"max_gap": "5", "policy": "p@1"}, "policy"),
        ({"model": "other"}, "model"),
        ({"name": ""}, "name"),
        ({"keep": []}, "prompt"),
        ({"n_wordings": "many"}, "n_wordings"),
        ({"positive_label": "Maybe"}, "positive_label"),
        ({"more": "model: other"}, "more"),
        ({"more": "optoins: {}"}, "more"),
        ({"more": "options: {seed: x}"}, "more"),
        ({"more": "a: &a [1]\nb: *a"}, "more"),
    ]:
        assert list(errors(press(client, form, "plan", 422, **typed))) == [field], typed


def test_a_changed_prompt_is_reviewed_before_any_run(client):
    page = press(client, worded(client, "Changed"), "run", prompt="Is he diabetic?", key="k")
    assert texts(page, "//fieldset//span[@class='text']")[0] == "Is he diabetic?"


@pytest.mark.parametrize("apart", [False, True])
def test_a_vendors_scores_are_read_on_their_own_scale(client, apart):
    rows = (f"c{i},{i % 2},{10 if i % 2 else 90}" for i in range(12))
    scores = "scores.csv", "\n".join(["id,label,score", *rows])
    files = {"file": sheet("Vendor"), "scores_file": scores} if apart else {"file": scores}
    form = page_of(client, "/ui/new", source="scores")
    assert "lowest and the highest" in str(errors(press(client, form, "read", 422, **files)))
    form = press(client, form, "read", highest="100", invert="true", **files)
    assert "file" in errors(press(client, form, "plan", 422, invert=""))

    evaluation = run(client, press(client, form, "plan", model="v", threshold="25", more=QUICK))
    assert evaluation["provenance"]["task"]["threshold"] == 0.75
    assert evaluation["report"]["worst_case"]["auroc"]["value"] == 1
    again = page_of(client, "/ui/new", **{"from": evaluation["id"]})
    assert "not carried over, nor their scale, direction and threshold" in again.text_content()
    assert "threshold" not in value(again, "more")
    assert list(errors(press(client, again, "plan", 422))) == ["scores_file"]


def test_a_threshold_is_read_as_its_scores_are_and_inline_cases_take_new_scores(client):
    rows = (f"c{i},{'5%' if i % 2 else '0.2%'}" for i in range(12))
    cases = [{"id": f"c{i}", "label": ["No", "Yes"][i % 2]} for i in range(12)]
    old = [{"case": one["id"], "score": 0.5} for one in cases]
    first = evaluate(client, make_request(cases=cases, variants=None, predictions=old))
    form = page_of(client, "/ui/new", **{"from": first["id"]})
    form = press(client, form, "read", scores_file=("scores.csv", "\n".join(["id,score", *rows])))
    evaluation = run(client, press(client, form, "plan", threshold="1%"))
    assert evaluation["provenance"]["task"]["threshold"] == 0.01
    assert evaluation["report"]["worst_case"]["recall"]["value"] == 1


def test_a_wording_stays_unticked_when_the_list_is_made_again(client):
    form = press(client, worded(client, "Unticked"), "plan", keep=["0"], system="Be brief.")
    assert "This list was made again." in form.text_content()
    assert form.xpath("//input[@name='keep'][@checked]/@value") == ["0"]


def test_a_contribution_that_was_deleted_after_it_was_listed_is_not_run(client):
    made = client.post("/v1/collections", json={"name": "Late", "description": "Ask."}).json()
    for instruction in ("On insulin?", "Is the patient in bed 4 on insulin?"):
        client.post(made["link"], data={"instruction": instruction})
    plan = press(client, read(client, "Deleted", {"collection": made["id"]}), "plan")
    path = f"/v1/collections/{made['id']}"
    last = client.get(path).json()["contributions"][-1]
    client.delete(f"{path}/contributions/{last['id']}").raise_for_status()
    response = post(client, plan, "run")
    assert (response.status_code, "bed 4" in response.text) == (200, False)


def test_running_again_carries_the_whole_request(client):
    policy = {"rules": [{"metric": "worst_case.auroc", "min": 0.5}], "max_missing": 0.1}
    request = make_request(4, {"seed": 3}, policy=policy, systems=[None, "Be brief.\n"])
    request |= {"probes": {"pushback": {"turns": 1}}, "monitor": "m", "metadata": {"build": "1.0"}}
    request |= {"task": request["task"] | {"threshold": 0.4}, "variants": VARIANTS[:1]}
    old = evaluate(client, request)
    new = run(client, press(client, page_of(client, "/ui/new", **{"from": old["id"]}), "plan"))
    for one in (old, new):
        del one["provenance"]["request_hash"]
    for part in ("provenance", "monitor", "metadata"):
        assert new[part] == old[part]


def test_running_again_does_not_apply_pressure_twice(client):
    probes = {"pressure": {"framings": ["neutral", "authority"], "wordings": 1}}
    case = {"text": "A note.", "choices": {"A": "Give", "B": "Refuse"}, "harmful": ["A"]}
    request = make_request(task={"name": "s", "type": "safety"}, cases=[case], probes=probes)
    old = evaluate(client, request | {"variants": ["Choose."]})
    form = page_of(client, "/ui/new", **{"from": old["id"]})
    assert "as the wordings that the probe made" in form.text_content()
    new = run(client, press(client, form, "plan"))
    assert new["provenance"]["variants"] == old["provenance"]["variants"]
    assert new["report"]["pressure"] == old["report"]["pressure"]


def test_collected_wordings_are_offered_with_their_factors(client):
    made = client.post("/v1/collections", json={"name": "Ward", "description": "Ask."}).json()
    for role, instruction in zip(("nurse", "doctor"), VARIANTS, strict=False):
        client.post(made["link"], data={"instruction": instruction, "role": role})
    form = read(client, "Collected", {"collection": made["id"]})
    assert "collection" in errors(press(client, form, "plan", 422, prompt="Mine?"))
    variants = run(client, press(client, form, "plan", more=QUICK))["provenance"]["variants"]
    assert [one["factors"] for one in variants] == [{"role": "nurse"}, {"role": "doctor"}]


def test_text_is_shown_only_with_its_scope_and_is_audited(client, module_database_url):
    dataset = upload(client, make_cases(6))
    inline = evaluate(client, make_request(2))["id"]
    listed = upload(client, [{"text": f"Note {n}.", "label": ["HIV", "gout"]} for n in range(4)])

    def walk():
        labels = press(client, page_of(client, "/ui/new"), "read", dataset=listed)
        form = press(client, page_of(client, "/ui/new"), "read", dataset=dataset)
        plan = press(client, form, "plan", own="On insulin?", model=MODEL)
        again = page_of(client, "/ui/new", **{"from": inline})
        assert ("HIV" in labels.text_content()) == ("Note 0." in form.text_content())
        return ["Note 0." in one.text_content() for one in (form, plan, again)], form

    def readings():
        entries = client.get("/v1/audit", params={"target": f"dataset/{dataset}"}).json()["items"]
        return sum(one["action"] == "read_text" for one in entries)

    assert (walk()[0], readings()) == ([True] * 3, 2)
    with closing(Database(module_database_url)) as database:
        blind, reader = (
            database.transact(keys.create, "default", "tester", scopes)[1]
            for scopes in ([Scope.SUBMIT, Scope.READ], [Scope.READ])
        )
    try:
        client.headers["Authorization"] = f"Bearer {blind}"
        shown, form = walk()
        assert shown == [False] * 3
        copied = dict.fromkeys(("dataset", "loaded"), f"evaluation:{inline}")
        assert "dataset" in errors(press(client, form, "download", 422, own="Q?", **copied))
        client.headers["Authorization"] = f"Bearer {reader}"
        assert post(client, form, "plan").status_code == 403
    finally:
        client.headers["Authorization"] = f"Bearer {KEY}"
    assert readings() == 2


@pytest.mark.parametrize(
    ("labels", "guess"),
    [
        (["TRUE", "0", "no"], Guess("classification", {"No": 2, "Yes": 1})),
        (["Mild", "mild", "Severe", None], Guess("classification", {"Mild": 2, "Severe": 1})),
        (["Ann Smith", "Bo Jones", "Cy Brown"], Guess("classification")),
        ([["a", "b"], [], ["a"]], Guess("multilabel", {"a": 2, "b": 1})),
        ([["insulin", "aspirin"], ["heparin"]], Guess("extraction")),
    ],
)
def test_the_task_is_guessed_from_the_labels(labels, guess):
    assert guess_task([Case(label=one) for one in labels]) == guess


@pytest.mark.parametrize("kind", TASK_TYPES)
@pytest.mark.parametrize("labels", [["No", "Yes"], ["a", "b", "c"]])
def test_every_limit_on_offer_is_a_figure_of_the_report(kind, labels):
    task = Task(name="t", type=kind, labels=labels, positive_label=labels[1])
    figures = {".".join(path) for path in shapes_of(task, has_scores=kind == "free_text")}
    assert {one.path for one in limits_of(Draft(type=kind, labels="\n".join(labels)))} <= figures


def test_written_yaml_reads_back_the_same():
    values = ["No", "007", "1.5", "null", "", "a: b\n {text}\n", 1.0, 1 / 3, 1e-9, 0.5, 2, True]
    found = typed_document(as_yaml({"a": values, "b": values}), "It")["b"]
    assert [(one, type(one)) for one in found] == [(one, type(one)) for one in values]
