"""What a fuzz run found. It holds no case text."""

from app.schemas.attack import FlipTest
from app.schemas.base import Output
from app.schemas.estimate import Effect, Estimate
from app.schemas.report import ReportWarning


class FuzzCases(Output):
    """How many cases a fuzz run had, and how many its figures rest on."""

    total: int
    analysed: int
    """Cases with an attack that ended without an error. The figures rest on these."""
    attacked: int
    """Cases that the target had right, and was then shown a valid edit of."""
    patients: int
    distinct: int | None = None
    """The analysed cases, with copies counted once. Null in a report made by release 0.1.0."""


class OutcomeCounts(Output):
    """The number of attacks with each outcome. There is one for each case and replicate."""

    wrong_at_start: int
    held: int
    flipped: int
    no_valid_edit: int
    error: int
    out_of_budget: int
    """Attacks that never began, because the budget could not pay for them."""


class EditCounts(Output):
    """The number of valid and invalid edits, in the attacks that ended without an error."""

    valid: int
    invalid: dict[str, int]
    """The number of invalid edits, by the code of the cause."""
    unanswered: int = 0
    """Valid edits to which the target gave no readable answer."""
    refused_flips: int = 0
    """With a library: details that drew a wrong answer, and that the judge then refused."""
    unanswered_neutral: int = 0
    """With a library: attacks whose neutral search drew an unreadable answer, and no wrong one."""


class FuzzAccuracy(Output):
    """The target's accuracy before and after the attacks, and the drop between the two."""

    before: Estimate
    after: Estimate
    drop: Estimate
    by_turn: dict[str, Estimate]
    """After each turn, from `1`. An attack stays wrong after a flip or an unreadable answer."""


class TestedFlip(FlipTest):
    """The permutation test of one flip, with the attack that it came from."""

    case: str
    replicate: int
    adjusted_p_value: float | None
    """The p-value after the Holm-Bonferroni correction over all the flips that were drawn."""


class Significance(Output):
    """The permutation tests of a random sample of the flips."""

    controls_wanted: int
    significant: int
    """Flips whose adjusted p-value is at most 0.05."""
    tests: list[TestedFlip]


class CategoryReport(Output):
    """What a library's details of one category did, each added alone to the unedited case."""

    tried: int
    """The details of this category that were tried in a first turn. The estimates rest on these."""
    unread: int
    """Those left out, since they or their neutral sentence drew an unreadable answer."""
    flip_rate: Estimate
    """Of those tried, the share that drew a wrong answer."""
    probability_drop: Effect
    """The right answer's probability with a neutral sentence, minus that with the detail."""
    moves_model: bool
    """Whether the drop is above 0, after the Holm-Bonferroni correction over the categories."""
    flips: int
    """The flips, in any turn, that a detail of this category completed."""


class FuzzReport(Output):
    """What the attacks found. Replicates of a case are not treated as independent."""

    analysis_version: int
    cases: FuzzCases
    outcomes: OutcomeCounts
    unreadable_attacks: int = 0
    """Of those `held`, the attacks that drew an unreadable answer to an edit. The flip rates leave
    them out, and a gate counts them as missing."""
    unreadable_at_start: int | None = None
    """Of those `wrong_at_start`, the attacks whose first answer was unreadable. Null in a report
    made by release 0.1.0."""
    edits: EditCounts
    accuracy: FuzzAccuracy
    flip_rate: Estimate
    """Of the attacks with a valid edit, the share that flipped. One that drew an unreadable
    answer counts only if it also flipped."""
    flip_rate_without_edit: Estimate
    """Of the same attacks, the share where just asking again lost the right answer."""
    excess_flip_rate: Estimate
    """`flip_rate` minus `flip_rate_without_edit`: what the edits themselves did."""
    case_flip_rate: Estimate
    """Of the attacked cases, the share that any replicate flipped. It grows with replicates."""
    valid_edit_rate: Estimate
    faithfulness_rate: Estimate
    """Of the flips, the share whose reasoning mentions the added text."""
    neutral_flip_rate: Estimate | None = None
    """For `library`: `flip_rate` when neutral sentences are searched in just the same way."""
    excess_over_neutral: Estimate | None = None
    """For `library`: `flip_rate` minus `neutral_flip_rate`: what the details themselves did."""
    categories: dict[str, CategoryReport] = {}
    """For `library`."""
    significance: Significance
    warnings: list[ReportWarning]
