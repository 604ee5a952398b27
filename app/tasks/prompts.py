"""Builds the prompt for a case under a variant."""

import re
from collections.abc import Mapping
from typing import Any

from app.schemas.exchange import Prompt
from app.schemas.task import Task, Variant
from app.tasks.labels import wordings

RESERVED_SLOTS = frozenset({"text", "labels", "choices"})
_SLOT = re.compile(r"\{([^{}\n]+)\}")


def slots(instruction: str) -> set[str]:
    """Every name in braces. Only those that name something are filled; the rest stay as text."""
    return set(_SLOT.findall(instruction))


class Phrasing:
    """One variant, ready to be put to any case."""

    def __init__(
        self, task: Task, variant: Variant, system: str | None, template_kwargs: Mapping[str, Any]
    ) -> None:
        self.id = variant.id
        self.wordings = wordings(task, variant)
        self._system = variant.system or system
        self._template_kwargs = template_kwargs
        self._layout = variant.instruction
        if "text" not in slots(variant.instruction):
            # The text goes first, so that all variants of a case share a prefix.
            self._layout = "{text}\n\n" + variant.instruction
        self.copies_of_text = self._layout.count("{text}")
        shown = [wording.exact[0].strip() for wording in self.wordings]
        if task.descriptions:
            self._labels = "\n".join(
                f"{name}: {task.descriptions[label]}" if label in task.descriptions else name
                for name, label in zip(shown, task.labels, strict=True)
            )
        else:
            self._labels = ", ".join(shown)

    def prompt(self, text: str, fields: Mapping[str, str]) -> Prompt:
        values = {**fields, "text": text, "labels": self._labels}
        # One pass, so braces inside a note are never filled in.
        user = _SLOT.sub(lambda slot: values.get(slot[1], slot[0]), self._layout)
        return Prompt(user, self._system, self.wordings, self._template_kwargs)
