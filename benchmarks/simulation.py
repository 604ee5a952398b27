"""Measures the report's error rates and power on simulated studies, and prints them as Markdown."""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from benchmarks.error_rates import Figure, Tally, simulate
from benchmarks.populations import Design
from benchmarks.power import QUESTIONS

LIMIT = 0.05

DESIGNS = {
    "A": Design("3 of 86 positive, AUROC 0.85", (83, 3), auroc=0.85),
    "B": Design("23 of 160; also compared with one variant", (137, 23), vendor_baseline=True),
    "C": Design(
        "23 of 160; independent variants; three groups; three repeats",
        (137, 23),
        correlation=0,
        group_shares=(0.4, 0.3, 0.3),
        repeats=3,
    ),
    "D": Design("23 of 160; nine variants near copies", (137, 23), near_copies=9),
    "E": Design(
        "23 of 160; a fifth of positives missed outright, AUROC 0.95 on the rest; scores in tenths",
        (137, 23),
        auroc=0.95,
        missed=0.2,
    ),
    "F": Design(
        "100 of 300; the smaller group's positives twice as spread; prevalence corrected to 5%",
        (200, 100),
        group_shares=(0.75, 0.25),
        last_group_spread=2,
        prevalence=0.05,
    ),
    "G": Design(
        "100 of 300; five groups, of 50%, 25%, 13%, 7% and 5%",
        (200, 100),
        group_shares=(0.5, 0.25, 0.13, 0.07, 0.05),
    ),
    "H": Design("33 of 100 patients, with one to five notes each", (67, 33), most_notes=5),
    "I": Design("Three labels, with 90, 50 and 20 cases", (90, 50, 20)),
    "J": Design(
        "100 of 300; identical variants, one with a slightly moved threshold",
        (200, 100),
        correlation=1,
        drift=0.08,
    ),
}

# By the first of these that a path holds.
_KINDS = {
    "worst_case": "Worst case",
    "spread": "Spread",
    "max_gap": "Largest gap",
    "worst_group": "Worst group",
    "gap_by_variant": "Gap by variant, and its spread",
    "gap_spread": "Gap by variant, and its spread",
    "groups": "One group",
    "effects": "Factor effects",
    "mean": "Mean, median, best",
    "median": "Mean, median, best",
    "best": "Mean, median, best",
    "sensitivity": "Flips and indices",
    "variants": "One variant",
    "recommendation": "Recommendation, ensemble",
    "ensemble": "Recommendation, ensemble",
}

Outcomes = Mapping[Figure, Sequence[bool]]


def kind_of(figure: Figure) -> str:
    analysis, path = figure
    kind = next(kind for key, kind in _KINDS.items() if key in path)
    return f"Change: {kind.lower()}" if analysis.startswith("change") else kind


def rates_by_kind(outcomes: Outcomes) -> dict[str, list[float]]:
    rates = defaultdict(list)
    for figure, runs in outcomes.items():
        rates[kind_of(figure)].append(float(np.mean(runs)))
    return rates


def allowance(runs: int) -> float:
    """The limit, plus two standard errors of the simulation."""
    return float(LIMIT + 2 * np.sqrt(LIMIT * (1 - LIMIT) / runs))


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")


def _print_rates(title: str, by_design: Mapping[str, Outcomes]) -> None:
    """Each cell: the mean over the figures of its kind, and the highest of them, in percent."""
    columns = [rates_by_kind(outcomes) for outcomes in by_design.values()]
    kinds = sorted({kind for column in columns for kind in column}, key=lambda k: (":" in k, k))
    rows = [
        [kind, *(f"{100 * np.mean(c[kind]):.1f} ({100 * max(c[kind]):.1f})" for c in columns)]
        for kind in kinds
    ]
    print_table(title, ["Kind of figure", *by_design], rows)
    print_misses(by_design)


def print_misses(by_design: Mapping[str, Outcomes]) -> None:
    misses = [
        f"- {key}, {analysis}: `{'.'.join(path)}`, {np.mean(runs):.1%}"
        for key, outcomes in by_design.items()
        for (analysis, path), runs in outcomes.items()
        if np.mean(runs) > allowance(len(runs))
    ]
    figures = sum(map(len, by_design.values()))
    print(f"\n{len(misses)} of {figures:,} figures are beyond simulation error.", *misses, sep="\n")


def _print_errors(tallies: Mapping[str, Tally]) -> None:
    designs = [
        [key, DESIGNS[key].name, *(f"{mean:.3f}" for mean in np.mean(tally.spreads, axis=0))]
        for key, tally in tallies.items()
    ]
    print_table("Designs", ["", "Design", "Spread of equals", "`by_chance`"], designs)
    _print_rates("False passes", {key: tally.false_passes for key, tally in tallies.items()})
    _print_rates("False fails", {key: tally.false_fails for key, tally in tallies.items()})
    _print_rates("False alarms", {key: tally.false_alarms for key, tally in tallies.items()})


def _print_power(runs: int, seed: int) -> None:
    rows = [
        [q.name, f"{q.success_rate(runs, seed):.1%}", f"{q.target:.0%}" if q.target else ""]
        for q in QUESTIONS
    ]
    print_table("Power", ["AUROC, variants correlated at 0.7", "Runs", "Target"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", nargs="*", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--runs", type=int, default=200, help="studies per design")
    parser.add_argument("--power-runs", type=int, default=500, help="0 leaves power out")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.designs:
        runs, seed = arguments.runs, arguments.seed
        _print_errors({key: simulate(DESIGNS[key], runs, seed) for key in arguments.designs})
    if arguments.power_runs:
        _print_power(arguments.power_runs, arguments.seed)


if __name__ == "__main__":
    main()
