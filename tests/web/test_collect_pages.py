"""The pages that collect wordings."""

import copy
from contextlib import closing

import pytest
from lxml import html

from app.access import keys
from app.schemas.access import Scope
from app.store.database import Database
from tests.support.pages import page_of, texts

KEY = "a-key-of-sixteen-characters"
ASKED = {"name": "On insulin", "description": "Is it in the note?", "expires_in_days": "7"}


@pytest.fixture(scope="module")
def client(start_service, module_database_url):
    with start_service(database_url=module_database_url, admin_key=KEY) as client:
        client.headers["Authorization"] = f"Bearer {KEY}"
        yield client


@pytest.fixture
def colleague(client):
    keyless = copy.copy(client)
    keyless.headers = {}
    return keyless


@pytest.fixture
def shared(client):
    return client.post("/v1/collections", json=ASKED).json()


def seed_of(client, path):
    return {"seed": html.fromstring(client.get(path).text).xpath("//*[@name='seed']/@value")[0]}


def link_in(response):
    return texts(html.fromstring(response.raise_for_status().text), "//*[@id='link']")[0]


def wordings(client, shared):
    variants = client.get(f"/v1/collections/{shared['id']}").json()["variants"]
    return [one["instruction"] for one in variants]


def test_an_owners_form_sent_twice_makes_one_link_and_never_reopens_it(client, colleague):
    form = ASKED | seed_of(client, "/ui/collections") | {"name": "Twice"}
    first, again = (link_in(client.post("/ui/collections", data=form)) for _ in range(2))
    (made,) = [
        one for one in client.get("/v1/collections").json()["items"] if one["name"] == "Twice"
    ]
    path = f"/ui/collections/{made['id']}"
    assert (first, first[-40:] in client.get(path).text) == (again, False)
    renewal = {"expires_in_days": "1"} | seed_of(client, path)
    second, again = (link_in(client.post(f"{path}/link", data=renewal)) for _ in range(2))
    assert second == again
    assert [colleague.get(one).status_code for one in (first, second)] == [410, 200]
    client.post(f"{path}/revoke")
    assert client.post("/ui/collections", data=form).status_code == 303
    assert client.post(f"{path}/link", data=renewal).status_code == 303
    assert [colleague.get(one).status_code for one in (first, second)] == [410, 410]


def test_a_refused_collection_keeps_what_was_typed(client):
    response = client.post("/ui/collections", data=ASKED | {"name": " ", "expires_in_days": "91"})
    page = html.fromstring(response.text)
    assert (response.status_code, texts(page, "//textarea")) == (422, [ASKED["description"]])
    assert texts(page, "//p[@class='error']") == [
        "The name is needed.",
        "The time is not one of the choices.",
    ]


def test_a_double_click_stores_one_wording_and_two_colleagues_store_two(client, colleague, shared):
    for _ in range(2):
        form = {"instruction": "Insulin?\r\nY/N"} | seed_of(colleague, shared["link"])
        for _ in range(2):
            assert colleague.post(shared["link"], data=form).status_code == 303
    assert wordings(client, shared) == ["Insulin?\nY/N"] * 2
    assert "Y/N" not in colleague.get(shared["link"]).text


def test_a_refused_wording_is_shown_again_with_the_reason(client, colleague, shared):
    response = colleague.post(shared["link"], data={"instruction": "x" * 2001, "role": "Nurse"})
    page = html.fromstring(response.text)
    assert texts(page, "//*[@id='instruction-error']") == [
        "Your wording has 2,001 characters. Shorten it to 2,000 or fewer."
    ]
    assert (texts(page, "//textarea"), page.forms[0].fields["role"]) == (["x" * 2001], "Nurse")
    client.post(f"/v1/collections/{shared['id']}/revoke")
    response = colleague.post(shared["link"], data={"instruction": "Too late?"})
    page = html.fromstring(response.text)
    assert (response.status_code, texts(page, "//blockquote")) == (410, ["Too late?"])
    assert "has been revoked" in response.text
    assert ASKED["name"] not in response.text
    assert wordings(client, shared) == []


def test_no_reply_to_the_link_lets_it_become_a_referer(client, colleague, shared):
    link, form = shared["link"], {"instruction": "So?"}
    replies = [
        colleague.get(link),
        colleague.get(link[:-1]),
        colleague.post(link, data=form, headers={"Sec-Fetch-Site": "cross-site"}),
        colleague.post(link, data={"instruction": "x" * 70_000}),
    ]
    assert [one.status_code for one in replies] == [200, 404, 403, 413]
    assert {one.headers["referrer-policy"] for one in replies} == {"strict-origin"}
    assert wordings(client, shared) == []


def test_the_owner_is_told_of_a_slot(client, colleague, shared):
    for instruction in ("Plain?", "Is {diagnosis} right?"):
        colleague.post(shared["link"], data={"instruction": instruction})
    page = page_of(client, f"/ui/collections/{shared['id']}")
    assert page.xpath("//article[contains(., 'curly brackets')]/@id") == ["c2"]


@pytest.mark.parametrize(
    ("team", "scopes", "expected"),
    [
        ("default", [Scope.READ], [200, 403, 403, 403, 403, 403, 403]),
        ("default", [Scope.READ, Scope.SUBMIT], [200, 200, 303, 303, 303, 403, 403]),
        ("other", [Scope.ADMIN], [404] * 7),
    ],
)
def test_the_pages_keep_to_the_apis_scopes_and_teams(
    colleague, shared, module_database_url, team, scopes, expected
):
    colleague.post(shared["link"], data={"instruction": "So?"})
    with closing(Database(module_database_url)) as database:
        _, secret = database.transact(keys.create, team, "tester", scopes)
    path = f"/ui/collections/{shared['id']}"
    assert colleague.get(path).status_code == 303
    colleague.headers = {"Authorization": f"Bearer {secret}"}
    on_wording = [f"contributions/c1/{one}" for one in ("exclude", "include", "delete")]
    actions = ["link", "revoke", *on_wording, "delete"]
    replies = [
        colleague.get(path),
        *(colleague.post(f"{path}/{one}", data=ASKED) for one in actions),
    ]
    assert [one.status_code for one in replies] == expected
