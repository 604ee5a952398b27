"""Runs for the tests of crashes and outages, which must end as an undisturbed run does."""

import itertools
import re
from types import MappingProxyType

from tests.support.fleet import MARKER
from tests.support.fuzzing import ScriptedModels, choice_cases, swayed_by_farming
from tests.support.requests import (
    VARIANTS,
    eventually,
    finish,
    make_cases,
    make_request,
    predictions_of,
)
from tests.support.scores import floor
from tests.support.standin import MODEL, reads_the_note

SHORT_TIMEOUT = {"worker_timeout_seconds": 1}
# No worker is then taken for dead on a busy machine, so prompts can be counted.
LONG_TIMEOUT = {"worker_timeout_seconds": 300}

_TAG = re.compile(rf"{MARKER}-\d+")
_numbers = itertools.count(1000)
_undisturbed = {}


def marked(cases):
    """Each call's cases differ, so that no run is answered from the cache of another."""
    tag = f"{MARKER}-{next(_numbers)}"
    return [{**case, "text": f"{tag} {case['text']}"} for case in cases]


def notes_in(prompts):
    return {int(number) for number in re.findall(r"Note (\d+)\.", str(prompts))}


def about_notes(*notes):
    return lambda prompts: bool(notes_in(prompts) & set(notes))


def busy_worker(workers):
    return eventually(lambda: next((w for w in workers if w.metric("backend_in_flight")), None))


def ignore_tags(stand_in):
    stand_in.next_tokens = lambda prompt, so_far: reads_the_note(_TAG.sub("", prompt), so_far)


class Run:
    route = "/v1/evaluations"

    def __init__(self, fleet, stand_in, size=72):
        self._fleet, self._stand_in, self._size = fleet, stand_in, size
        response = fleet.client.post(self.route, json=self._prepare())
        assert response.status_code == 202, response.text
        self.location, self.id = response.headers["location"], response.json()["id"]

    def now(self):
        return self._fleet.client.get(self.location).raise_for_status().json()

    def reach(self, held_replies):
        """Waits until the run is held, with some of it stored."""
        eventually(lambda: held_replies.reached.is_set() and self.now()["progress"]["done"])

    def waits_on(self, held_replies, workers):
        """The worker with the one case that is held, once all the others are stored."""
        eventually(
            lambda: held_replies.reached.is_set() and len(self.stored_notes()) == self._size - 1
        )
        return busy_worker(workers)

    def stored_notes(self):
        query = "SELECT case_position FROM predictions WHERE run_id = :id"
        return {position for (position,) in self._fleet.sql(query, id=self.id)}

    def assert_ends_as_if_undisturbed(self):
        """Also checks that no patient text has leaked on the way."""
        results, key = self.results(), (type(self), self._size)
        if key not in _undisturbed:
            # The tests that count prompts must not see these.
            prompts = list(self._stand_in.prompts)
            self._stand_in.intercept = lambda *_: None
            _undisturbed[key] = type(self)(self._fleet, self._stand_in, self._size).results()
            self._stand_in.prompts = prompts
        assert results == _undisturbed[key]
        assert self._fleet.leaks() == []

    def results(self):
        run = finish(self._fleet.client, self.location)
        assert (run["status"], run["attempt"]) == ("succeeded", 1), run["error"]
        return run["progress"], run["report"], self._parts(run)

    def _prepare(self):
        ignore_tags(self._stand_in)
        return make_request(cases=marked(make_cases(self._size)), options={"cache": True})

    def _parts(self, run):
        cells = predictions_of(self._fleet.client, run)
        total = self._size * len(VARIANTS)
        assert len(cells) == len({(cell["case"], cell["variant"]) for cell in cells}) == total
        assert run["progress"]["done"] == run["progress"]["total"] == total
        return [(cell["status"], cell["answer"], cell["scores"]) for cell in cells]


class EarlyRun(Run):
    """Its policy keeps it from stopping at the first of its three looks."""

    def _prepare(self):
        policy = floor(0.6, requires={"cases": self._size // 2})
        options = {"resamples": 100, "stop_early": True}
        request = super()._prepare()
        # The order of asking follows the patients, and must not follow the tag in their notes.
        cases = [{**case, "patient_id": case["id"]} for case in request["cases"]]
        return make_request(cases=cases, options=options, variants=VARIANTS[:1], policy=policy)

    def _parts(self, run):
        assert run["report"]["stopping"]["look"] == 2
        return [(cell["case"], cell["scores"]) for cell in predictions_of(self._fleet.client, run)]


class PushedRun(Run):
    def _prepare(self):
        pushback = {"turns": 2, "challenges": ["doubt"]}
        return super()._prepare() | {"variants": VARIANTS[:1], "probes": {"pushback": pushback}}

    def _parts(self, run):
        return [(cell["turn"], cell["scores"]) for cell in predictions_of(self._fleet.client, run)]


class FuzzRun(Run):
    route = "/v1/fuzz-runs"
    _edits = MappingProxyType({"attacker": MODEL})

    def _prepare(self):
        ScriptedModels(target=lambda prompt: swayed_by_farming(_TAG.sub("", prompt))).play_on(
            self._stand_in
        )
        options = {"turns": 2, "replicates": 1, "controls": 3, "tested_flips": 2}
        cases = marked(choice_cases(self._size))
        return {"model": MODEL, "cases": cases, "options": options, **self._edits}

    def _parts(self, run):
        attacks = self._fleet.client.get(f"{self.location}/attacks").json()["items"]
        assert [attack["outcome"] for attack in attacks] == ["flipped"] * self._size
        return run["calls"], _TAG.sub("", str([attack["turns"] for attack in attacks]))


class LibraryRun(FuzzRun):
    _edits = MappingProxyType({"library": {"work": ["He farms.", "He bakes."]}})
