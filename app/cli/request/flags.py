"""Builds a request from a request file, or from data files and flags."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from app.cli.request.files import PredictionsFile, described, read_variants
from app.cli.request.request_file import Overrides, is_document
from app.cli.service.client import Json, without_none
from app.documents import read_document
from app.errors import Faults, InvalidRequest
from app.importers.predictions import Scale
from app.schemas.importing import ReadOptions

DATASET_ALONE = "--dataset takes the place of files and --read. A request file names its own."
_COUNTERFACTUAL_USAGE = "--counterfactual takes NAME=VALUES, such as sex=female,male."
_BANDS_USAGE = "--bands takes NAME=CUTS, such as age=18,65."
_GROUP_MAP_USAGE = "--group-map takes NAME=OLD:NEW,OLD:NEW, such as 'race=White:white,*:other'."


@dataclass(frozen=True)
class Flags:
    """The arguments of `run` and `gate` that describe the request."""

    files: list[Path]
    task: str | None = None
    type: str | None = None
    labels: str | None = None
    positive_label: str | None = None
    instructions: list[str] = field(default_factory=list)
    variants: Json = field(default_factory=dict)
    """Where to read more wordings from, as in a request file."""
    predictions: Json = field(default_factory=dict)
    threshold: float | None = None
    dataset: str | None = None
    read: list[str] = field(default_factory=list)
    overrides: Overrides = field(default_factory=Overrides)
    task_fields: Json = field(default_factory=dict)

    def document(self, faults: Faults) -> tuple[Json, Path]:
        """Returns the request, and the folder that its paths are relative to."""
        if self.dataset and (self.files or self.read):
            raise InvalidRequest(DATASET_ALONE)
        is_alone = self == Flags(
            self.files,
            overrides=self.overrides,
            task_fields=self.task_fields,
            threshold=self.threshold,
        )
        is_file = is_alone and len(self.files) == 1 and is_document(self.files[0])
        request = read_document(self.files[0]) if is_file else self._from_flags(faults)
        return request, self.files[0].parent if is_file else Path()

    def fields_of_task(self) -> Json:
        """What the flags set in the task. A threshold is given on the scores' own scale."""
        if self.threshold is None:
            return self.task_fields
        scale = Scale()
        if "column" in self.predictions:
            scale = described(PredictionsFile, "predictions", self.predictions).scale
        if not scale.low <= self.threshold <= scale.high:
            raise InvalidRequest(
                f"--threshold must be from {scale.low:g} to {scale.high:g}. For scores on "
                "another scale, give --score-range."
            )
        return self.task_fields | {"threshold": scale.probability(self.threshold)}

    def _from_flags(self, faults: Faults) -> Json:
        if any(path.suffix.lower() in (".yaml", ".yml") for path in self.files):
            raise InvalidRequest("A request file comes alone, and holds its own task and variants.")
        request: Json = {"task": self._task()}
        if self.dataset or self.files:
            request["dataset"] = self.dataset or self._dataset()
        if self.predictions:
            if "column" not in self.predictions:
                raise InvalidRequest("--invert-score and --score-range need --score-column.")
            request["predictions"] = self.predictions
        variants: list[str | Json] = [*self.instructions]
        if self.variants:
            if "file" not in self.variants:
                raise InvalidRequest("The flags that start with --variants- need --variants.")
            variants.append("?")  # So that the rest can be checked if the file is at fault.
            with faults.caught():
                variants[-1:] = read_variants(self.variants, Path())
        return request | ({"variants": variants} if variants else {})

    def _dataset(self) -> Json:
        dataset = dataset_of(self.files, self.read)
        # A number such as an age is no group unless it is named.
        if (bands := self.overrides.groupings.get("bands")) and "group_columns" not in dataset:
            dataset["group_columns"] = ["*", *bands]
        return dataset

    def _task(self) -> Json | str:
        if not (self.labels or self.type):
            if not self.task or self.positive_label:
                raise InvalidRequest(
                    "Give a request file, or data files with --labels, --type or a stored --task."
                )
            return self.task
        name = self.task or (self.files[0].stem if self.files else self.dataset or "task")
        labels = [label for label in (self.labels or "").split(",") if label.strip()]
        task = {"name": name, "type": self.type or "classification", "labels": labels}
        return task | ({"positive_label": self.positive_label} if self.positive_label else {})


def split_pair(given: str, usage: str) -> list[str]:
    if "=" not in given:
        raise InvalidRequest(usage)
    return given.split("=", 1)


def dataset_of(files: list[Path], settings: list[str]) -> Json:
    options: dict[str, list[str]] = {"files": [str(path) for path in files]}
    for setting in settings:
        name, value = split_pair(setting, "--read takes NAME=VALUE, such as text_column=Note.")
        known = ReadOptions.model_fields.get(name := name.replace("-", "_"))
        is_list = known is not None and known.default == []
        options.setdefault(name, []).extend(value.split(",") if is_list else [value])
    return dict(options)


def pushback_of(turns: int | None, challenges: list[str]) -> Json | None:
    """The probe that `--pushback` and `--challenge` ask for. Words given twice are two turns."""
    scripts: Json = {}
    for given in challenges:
        name, has_words, words = given.partition("=")
        scripts.setdefault(name, {"says": []})["says"] += [words] if has_words else []
    return without_none(turns=turns, challenges=scripts or None) or None


def probes_of(
    counterfactuals: list[str], reminder: str | None, pushback: Json | None, *, pressure: bool
) -> Json:
    probes: Json = without_none(pushback=pushback)
    if pressure or (reminder and not pushback):
        probes["pressure"] = {}
    if reminder:
        probes["pressure" if "pressure" in probes else "pushback"]["reminder"] = reminder
    for given in counterfactuals:
        attribute, values = split_pair(given, _COUNTERFACTUAL_USAGE)
        probes.setdefault("counterfactual", {}).setdefault(attribute, []).extend(values.split(","))
    return probes


def groupings_of(bands: list[str], maps: list[str]) -> Json:
    """The options that `--bands` and `--group-map` set."""
    options: Json = {}
    for given in bands:
        name, cuts = split_pair(given, _BANDS_USAGE)
        options.setdefault("bands", {}).setdefault(name, []).extend(numbers_in(cuts, _BANDS_USAGE))
    for given in maps:
        name, pairs = split_pair(given, _GROUP_MAP_USAGE)
        if not re.fullmatch(r"(?:[^:]+:[^,:]+(?:,|$))+", pairs):
            raise InvalidRequest(_GROUP_MAP_USAGE)
        merges = options.setdefault("group_map", {}).setdefault(name, {})
        merges |= dict(re.findall(r"([^:]+):([^,]+),?", pairs))
    return options


def selection_of(
    split: str | None, sample: int | None, balance: str | None, *, stop_early: bool
) -> Json:
    """The options that `--split`, `--sample`, `--balance` and `--stop-early` set."""
    if balance and sample is None:
        raise InvalidRequest("--balance needs --sample, the number of cases to draw.")
    drawn = None if sample is None else {"cases": sample, "balance": names_in(balance)}
    return without_none(split=split, sample=drawn, stop_early=stop_early or None)


def names_in(given: str | None) -> list[str]:
    return [name.strip() for name in (given or "").split(",") if name.strip()]


def numbers_in(given: str, usage: str) -> list[float]:
    with suppress(ValueError):
        if all(map(math.isfinite, numbers := [float(one) for one in given.split(",")])):
            return numbers
    raise InvalidRequest(usage)


def request_file_among(files: list[Path], read: list[str]) -> Path | None:
    """Returns the one file if it is a request. JSON is one only if it has a request's keys."""
    if len(files) > 1 or read or not is_document(file := files[0]):
        return None
    if file.suffix.lower() != ".json":
        return file
    with suppress(InvalidRequest):  # It may yet be cases, whose reader names the fault.
        return file if read_document(file).keys() & {"attacker", "dataset", "model"} else None
    return None
