"""The state of the form for a new evaluation. It travels in the form, so any replica can go on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from app.errors import InvalidRequest
from app.hashing import digest

Json = dict[str, Any]
SCORES = "scores"
_OBJECTS = TypeAdapter(list[Json])


@dataclass
class Draft:
    """Each field of the form as it was typed, under the field's name."""

    source: str = ""
    """`SCORES` if they were made elsewhere. Otherwise a model is asked."""
    dataset: str = ""
    text_column: str = ""
    label_column: str = ""
    id_column: str = ""
    patient_column: str = ""
    group_columns: str = ""
    label_map: str = ""
    sheet: str = ""
    no_text: str = ""
    reading: str = ""
    """Any other options of the upload, as lines of `name=value`."""
    score_column: str = ""
    lowest: str = ""
    highest: str = ""
    invert: str = ""
    threshold: str = ""

    name: str = ""
    type: str = "classification"
    labels: str = ""
    positive_label: str = ""
    model: str = ""
    judge: str = ""
    system: str = ""
    prompt: str = ""
    n_wordings: str = "8"
    paraphrase: str = ""
    collection: str = ""
    keep: list[str] = field(default_factory=list)
    """The positions in `wordings` of those that are ticked."""
    own: str = ""
    policy: str = ""
    min_accuracy: str = ""
    min_recall: str = ""
    max_harm: str = ""
    max_flips: str = ""
    max_gap: str = ""
    more: str = ""
    """The rest of the request, as YAML."""

    # The rest are hidden.
    loaded: str = ""
    """The cases that were last shown."""
    uploaded: str = ""
    """The dataset that this form stored, which it takes back if it is replaced."""
    read_as: str = ""
    """The `fingerprint` of the fields that the files were read under."""
    guessed: str = ""
    """The `fingerprint` of the type and labels as they were guessed."""
    worded_as: str = ""
    """The `fingerprint` of the fields that `wordings` were made from."""
    wordings: str = "[]"
    predictions: str = "[]"
    key: str = ""
    """The idempotency key of the plan that was shown."""

    @classmethod
    def of(cls, sent: Mapping[str, list[str]]) -> Self:
        given: Json = {"keep": sent.get("keep", [])}
        for name in sent.keys() & {one.name for one in fields(cls)} - {"keep"}:
            value = sent[name][0].replace("\r\n", "\n").replace("\0", "")
            given[name] = value if name in ("system", "more") else value.strip()
        return cls(**given)

    @property
    def is_scores(self) -> bool:
        return self.source == SCORES

    def pairs(self) -> Iterator[tuple[str, str]]:
        for name, value in vars(self).items():
            yield from ((name, one) for one in (value if name == "keep" else [value]) if one)

    def fingerprint(self, *names: str) -> str:
        """Shows later whether any of these fields has changed. Empty if they all are."""
        values = [getattr(self, name) for name in names]
        return digest(values)[:16] if any(values) else ""

    def number(self, name: str, default: float | None = None) -> float:
        if not (typed := getattr(self, name)) and default is not None:
            return default
        try:
            if abs(found := float(typed.removesuffix("%"))) < float("inf"):
                return found
        except ValueError:
            pass
        raise InvalidRequest("Give a number, with a point for any decimals.", field=name)

    def objects(self, name: str) -> list[Json]:
        """A hidden field's list."""
        try:
            return _OBJECTS.validate_json(getattr(self, name))
        except ValidationError:
            raise InvalidRequest("This form has been damaged. Start a new one.") from None


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]
