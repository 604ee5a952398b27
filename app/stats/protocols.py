"""What the statistics need from their callers, so that they depend on no task or grid."""

from collections.abc import Sequence
from typing import Protocol

from app.stats.arrays import Floats, Indices


class ClusteredRows(Protocol):
    """Observations grouped by patient. Rows of one patient are not treated as independent."""

    @property
    def variant_ids(self) -> Sequence[str]: ...

    @property
    def repeats(self) -> int:
        """How many rows each case has."""

    @property
    def patients(self) -> Indices:
        """[row], numbered from 0 without gaps."""

    @property
    def n_rows(self) -> int: ...

    @property
    def n_patients(self) -> int: ...

    def by_patient(self, values: Floats) -> Floats:
        """Sums [..., row] to [..., patient]."""

    def strata(self, units: Indices) -> Indices:
        """The stratum of each unit of rows, such as a patient, for stratified resampling."""
