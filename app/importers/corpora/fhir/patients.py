"""Derives a note's fairness groups, such as sex and age band, from its FHIR Patient."""

from bisect import bisect_right
from typing import NamedTuple, Self

from app.importers.corpora.fhir.resources import Patient

DEFAULT_GROUPS = ("sex", "race", "ethnicity", "age_band")
GROUPS = (*DEFAULT_GROUPS, "age")
_BAND_STARTS = (18, 45, 65, 80)
_BANDS = ("0-17", "18-44", "45-64", "65-79", "80+")


class Demographics(NamedTuple):
    """The few facts about a Patient that are kept in memory while the notes are read."""

    id: str | None = None
    sex: str | None = None
    race: str | None = None
    ethnicity: str | None = None
    born: str | None = None

    @classmethod
    def of(cls, patient: Patient, patient_id: str | None) -> Self:
        race, ethnicity = _us_core(patient, "race"), _us_core(patient, "ethnicity")
        return cls(patient_id, patient.gender, race, ethnicity, patient.birth_date)

    def groups_on(self, day: str | None) -> dict[str, str | None]:
        age = _age(self.born, day)
        return {
            "sex": self.sex,
            "race": self.race,
            "ethnicity": self.ethnicity,
            "age_band": None if age is None else _BANDS[bisect_right(_BAND_STARTS, age)],
            "age": None if age is None else str(age),
        }


def _us_core(patient: Patient, name: str) -> str | None:
    """The OMB categories, which are comparable between patients, or else the free text."""
    extensions = (each for each in patient.extension if each.url.endswith(f"/us-core-{name}"))
    parts = [part for extension in extensions for part in extension.extension]
    codings = [part.value_coding for part in parts if part.url == "ombCategory"]
    text = next((part.value_string for part in parts if part.url == "text"), None)
    displays = sorted({coding.display for coding in codings if coding.display})
    return " and ".join(displays) or text or next((coding.code for coding in codings), None)


def _age(born: str | None, day: str | None) -> int | None:
    """The age in whole years on a day. A partial date counts from its year's or month's start."""
    if not born or not day or (then := _date(day)) < (birth := _date(born)):
        return None
    return then[0] - birth[0] - (then[1:] < birth[1:])


def _date(value: str) -> tuple[int, ...]:
    return tuple(map(int, f"{value[:10]}-01-01".split("-")[:3]))
