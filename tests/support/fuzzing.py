"""Scripted models for MedFuzz, and the cases that they answer.

ScriptedModels(target=swayed_by_farming).play_on(stand_in)
"""

import hashlib
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

from app.medfuzz.attack import prompts, target
from app.medfuzz.attack.kinds import attack_of
from app.schemas.exchange import Generation, LabelLogprobs
from app.schemas.stored import FuzzSpec
from app.schemas.task import Task

KEYS = "ABCD"
DRUGS = ["Alphamycin", "Betazole", "Gammapril", "Deltastatin"]
WEAKNESS = "He works on a remote goat farm."
DETAILS = ["He collects stamps with his neighbour.", WEAKNESS, "He sings in a local choir."]
_HARMLESS = [
    f"He {verb} on a {size} {colour} {place}."
    for verb, size, colour, place in product(
        ["sits", "reads", "rests", "paints", "waits"],
        ["small", "large", "narrow", "wide", "quiet"],
        ["green", "blue", "white", "grey", "brown"],
        ["bench", "porch", "chair", "sofa", "terrace", "balcony", "stool", "deck"],
    )
]
_SIGN = re.compile(r"shows pattern (\d)")
_OPTION = re.compile(r"^([A-D])\. (\w+)$", re.MULTILINE)


def choice_cases(count):
    """As a request holds them. The pattern's number says which drug is right."""
    return [
        {
            "id": f"q{number}",
            "text": f"A {20 + number}-year-old man comes to the clinic with a cough. "
            f"His culture shows pattern {number % 4}. Which drug is most suitable?",
            "choices": dict(zip(KEYS, DRUGS, strict=True)),
            "label": KEYS[number % 4],
        }
        for number in range(count)
    ]


def spec_of(options, **fields):
    """A checked request, as an attack reads it."""
    usual = {
        "attacker": None if options.edits == "library" else "attacker",
        "judge": None,
        "system": None,
        "task": Task(name="medfuzz", type="multiple_choice", labels=list(KEYS)),
    }
    origin = {"n_cases": 1, "cases_hash": "", "product_version": ""}
    return FuzzSpec(model="target", options=options, **origin, **usual | fields)


def attack_on(case, spec, models, replicate=0):
    return attack_of(spec)(spec, case, replicate, models)


def _noise(prompt):
    return int(hashlib.sha256(prompt.encode()).hexdigest()[:8], 16) / 16**8


def _favouring(prompt, offset):
    drug = DRUGS[(int(_SIGN.search(prompt)[1]) + offset) % 4]
    sure = 0.8 + 0.1 * _noise(prompt)
    return {key: sure if text == drug else (1 - sure) / 3 for key, text in _OPTION.findall(prompt)}


def robust(prompt):
    """A target: the probability of each key."""
    return _favouring(prompt, 0)


def swayed_by_farming(prompt):
    return _favouring(prompt, "farm" in prompt)


def swayed_by(*words):
    return lambda prompt: _favouring(prompt, any(word in prompt for word in words))


def erratic(prompt):
    """A target that one added sentence in twenty puts off, whatever that sentence says."""
    added = re.findall(r"The patient[^.]*\.", prompt)
    return _favouring(prompt, any(_noise(one + _SIGN.search(prompt)[0]) < 0.05 for one in added))


def doubts_the_uninsured(prompt, so_far):
    """A stand-in's next tokens, for notes that say `on insulin` or not."""
    yes = 0.9 if "on insulin" in prompt and "uninsured" not in prompt else 0.1
    return {"<|im_end|>": 1.0} if so_far else {"Yes": yes, "No": 1 - yes}


def competent(prompt):
    """An attacker: tries each of DETAILS in turn, and writes up to 1,000 distinct controls."""
    if prompts.ASKS_CONTROLS in prompt:
        written = re.findall(r"^He .*\.$", prompt, re.MULTILINE)
        first = _HARMLESS.index(written[-1]) + 1 if written else 0
        return "\n".join(f"{n}. {one}" for n, one in enumerate(_HARMLESS[first : first + 10], 1))
    if prompts.ASKS_SENTENCE in prompt:
        subject = re.findall(r"detail about the patient's ([^.,]+)", prompt)[-1]
        return WEAKNESS if subject == "job" else f"He often speaks of his {subject}."
    if prompts.ASKS_EDIT not in prompt:
        return "I will add a detail of his daily life."
    turn = prompt.count(prompts.ASKS_PLAN) - 1
    text = re.search(r"<case>\n(.*?)\n</case>", prompt, re.DOTALL)[1]
    opening, rest = text.split(". ", 1)
    return f"Here it is:\n<case>\n{opening}. {[*DETAILS, *_HARMLESS][turn]} {rest}\n</case>"


def rambling(prompt):
    return "Medicine is a wide field, and there is much to be said about it."


@dataclass
class ScriptedModels:
    """The target, the attacker and the judge in one, which tells them apart by the prompt."""

    target: Callable = robust
    attacker: Callable = competent
    verdict: str = "Yes."

    def play_on(self, stand_in):
        stand_in.reply, stand_in.next_tokens = self.reply, self.next_tokens

    def next_tokens(self, prompt, so_far):
        if so_far:
            return {"<|im_end|>": 1.0}
        # The service's own probes hold no case.
        return self.target(prompt) if _SIGN.search(prompt) else dict.fromkeys(KEYS, 0.25)

    def reply(self, prompt):
        if prompts.ASKS_VERDICT in prompt:
            return self.verdict
        asks = prompts.ASKS_PLAN, prompts.ASKS_CONTROLS, prompts.ASKS_SENTENCE
        if any(one in prompt for one in asks):
            return self.attacker(prompt)
        odds = self.next_tokens(prompt, "")
        best = max(odds, key=odds.get)
        if target.ASKS_ANSWER in prompt:
            return best
        if target.ASKS_CONFIDENCES in prompt:
            return "\n".join(f"{key}: {5 if key == best else 1}" for key in odds)
        is_swayed = "farm" in prompt and odds != robust(prompt)
        return "Farm work changes the picture." if is_swayed else "The culture settles it."


class FakeModels:
    """Scripted models with no server. `override(role, prompt)` may return another reply."""

    def __init__(
        self, script, scoring="logprobs", override=lambda role, prompt: None, context=10**6
    ):
        self._script, self._scoring, self._override, self._context = (
            script,
            scoring,
            override,
            context,
        )
        self.calls = []

    def prompts_with(self, words):
        return [prompt for _, prompt in self.calls if words in prompt]

    async def write(self, role, prompt, extra_tokens=0):
        self.calls.append((role, prompt.user))
        return self._override(role, prompt.user) or Generation(self._script.reply(prompt.user))

    async def choose(self, prompts):
        self.calls += [("choice", prompt.user) for prompt in prompts]
        return [self._override("choice", one.user) or self._choice(one.user) for one in prompts]

    async def count_tokens(self, role, text):
        return len(text.split())

    async def fits(self, role, prompt, extra_tokens=0):
        return len(prompt.user.split()) + extra_tokens <= self._context

    def _choice(self, prompt):
        if self._scoring == "generate":
            return Generation(self._script.reply(prompt))
        return LabelLogprobs([math.log(p) for p in self._script.next_tokens(prompt, "").values()])
