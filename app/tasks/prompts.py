"""Builds the prompt for a case under a variant."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from app.errors import listed
from app.schemas.exchange import Prompt
from app.schemas.options import VariantAs
from app.schemas.stored import Spec
from app.schemas.task import Case, Task, Variant
from app.tasks.base import C, TaskRules
from app.tasks.conversations import own_prompt
from app.tasks.layout import REQUEST, without_added, without_slot
from app.tasks.types import TASK_TYPES

RESERVED_SLOTS = frozenset({"text", "labels", "choices"})
_SLOT = re.compile(r"\{([^{}\n]+)\}")


def slots(instruction: str) -> set[str]:
    """Every name in braces. One that names nothing is left in the prompt as text."""
    return set(_SLOT.findall(instruction))


def placed_by(variants: Sequence[Variant], systems: Iterable[str] = ()) -> set[str]:
    templates = {*systems, *(variant.instruction for variant in variants)}
    return {slot for template in templates for slot in slots(template)}


def unfilled_slots(placed: set[str], cases: Sequence[Case]) -> str | None:
    """A sentence that names any slots which look like a field that no case has."""
    unfilled = placed.difference(RESERVED_SLOTS, *(case.fields for case in cases))
    names = [f"{{{slot}}}" for slot in sorted(unfilled) if slot.isidentifier()]
    return f"Nothing fills {listed(names)}, so the model sees the braces." if names else None


def system_templates(spec: Spec) -> set[str]:
    """The system prompts in use whose slots are filled."""
    used = (variant.system or spec.system for variant in spec.variants)
    return set(filter(None, used)) if spec.fills_system_slots else set()


def as_seen(case: C, task: Task, variants: Sequence[Variant], systems: Iterable[str] = ()) -> C:
    """The case without the fields that no prompt places, which may even hold the answer."""
    if not case.fields:
        return case
    placed = placed_by(variants, systems) | TASK_TYPES[task.type].own_fields
    return case.model_copy(update={"fields": {k: v for k, v in case.fields.items() if k in placed}})


def shown_choices(case: Case) -> str:
    return "\n".join(f"{key}. {text}" for key, text in case.choices.items())


class PromptBuilder:
    """Builds one variant's prompt for any case."""

    def __init__(
        self,
        rules: TaskRules,
        variant: Variant,
        system: str | None,
        template_kwargs: Mapping[str, Any],
        extra_body: Mapping[str, Any] | None = None,
        *,
        fills_system: bool = True,
        variant_as: VariantAs = "last_turn",
    ) -> None:
        self.id = variant.id
        self.variant = variant
        self._rules = rules
        self._system = variant.system or system
        self._system_template = self._system if self._system and fills_system else ""
        self._template_kwargs, self._extra_body = template_kwargs, extra_body or {}
        is_system = variant_as == "system"
        self._system_instruction = variant.instruction if is_system else ""
        in_turn = "{text}" if is_system else variant.instruction
        self._layouts = {
            has_request: without_added(
                rules.layout(in_turn, has_request=has_request),
                in_turn,
                f"{self._system_template}\n{self._system_instruction}",
            )
            for has_request in (False, True)
        }
        self.copies_of_text = f"{self._system_template}\n{self._layouts[False]}".count("{text}")

    def sample(self) -> Prompt:
        """A prompt of the same form as any other, with nothing of a case in it."""
        prompt = self.prompt("", Case())
        unfilled = self._system or self._system_instruction or None
        return replace(prompt, system=prompt.system or unfilled)

    def prompt(self, text: str, case: Case, examples: Sequence[Case] = ()) -> Prompt:
        """The prompt for `text`, which is the case's text, a chunk of it, or its last turn."""
        wordings = self._rules.wordings(self.variant, case)
        names = [wording.exact[0].strip() for wording in wordings]
        values = {**case.fields, "text": text, "labels": self._shown_labels(names)}
        if case.choices:
            values["choices"] = shown_choices(case)
        has_request = bool(case.fields.get(REQUEST, "").strip())
        own, layout = own_prompt(case), self._layouts[has_request]
        if own.history and not own.user:
            layout = without_slot(layout, "{text}")
        system = _fill(self._system_template, values) if self._system_template else self._system
        systems = system, own.system, _fill(self._system_instruction, values)
        prompt = Prompt(
            _fill(layout, values),
            "\n\n".join(filter(None, systems)) or None,
            wordings,
            self._template_kwargs,
            self._extra_body,
            own.history,
        )
        if examples:
            worked = "\n\n".join(map(self.worked, examples))
            place = " is the one given first." if "{text}" in self._system_template else ":"
            prompt = prompt.opened_by(f"Examples:\n\n{worked}\n\nThe case to answer{place}\n\n")
        return prompt

    def case_in_system(self, prompt: Prompt) -> str | None:
        """The prompt's system message, if part of a case was placed in it."""
        return None if prompt.system == self.sample().system else prompt.system

    def worked(self, example: Case) -> str:
        """A worked example. It omits the instruction, so that variants share it as a prefix."""
        answer = self._rules.shown(self.variant, self._rules.truth(example, "label"))
        fields = [f"{name}: {value}" for name, value in example.fields.items()]
        parts = [example.transcript, *fields, shown_choices(example), f"Answer: {answer}"]
        return "\n".join(part for part in parts if part).replace("Answer: \n", "Answer:\n")

    def _shown_labels(self, names: Sequence[str]) -> str:
        task = self._rules.task
        if not task.descriptions or self._rules.takes_choices:
            return ", ".join(names)
        return "\n".join(
            f"{name}: {task.descriptions[label]}" if label in task.descriptions else name
            for name, label in zip(names, task.labels, strict=True)
        )


def _fill(template: str, values: Mapping[str, str]) -> str:
    """Takes one pass, so braces inside a note are never filled in."""
    return _SLOT.sub(lambda slot: values.get(slot[1], slot[0]), template)
