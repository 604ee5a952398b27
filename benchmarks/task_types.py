"""Measures the error rates for multiple choice, multilabel and extraction, as Markdown."""

import argparse
from collections.abc import Mapping

import numpy as np

from benchmarks.error_rates import Tally, simulate
from benchmarks.populations import Design
from benchmarks.set_populations import ChoiceCohort, SetCohort, SetDesign
from benchmarks.simulation import Outcomes, print_misses, print_table, rates_by_kind

DESIGNS = {
    "K": Design("Multiple choice: four options, 100 cases", (25, 25, 25, 25)),
    "L": SetDesign(
        "Multilabel: four labels on 40% to 10% of 100 cases; independent errors",
        (100,),
        label_shares=(0.4, 0.3, 0.2, 0.1),
    ),
    "M": SetDesign(
        "Multilabel: ten labels on 50% to 5% of 80 cases; errors come in whole cases",
        (80,),
        label_shares=(0.5, 0.4, 0.3, 0.3, 0.2, 0.2, 0.1, 0.1, 0.05, 0.05),
        together=0.9,
    ),
    "N": SetDesign(
        "Extraction: one mention a case on average, 100 cases; 5% of replies unparsed",
        (100,),
        together=0.3,
        unparsed=0.05,
    ),
    "O": SetDesign(
        "Extraction: 15 mentions a case, very unevenly, 60 cases; errors come in whole cases, "
        "and more in long ones; groups of 70% and 30%",
        (60,),
        group_shares=(0.7, 0.3),
        mentions=15,
        skew=0.8,
        long_cases_harder=0.3,
        together=0.9,
    ),
    "P": SetDesign(
        "Extraction: 10 mentions a note, 40 patients with one to three notes; independent "
        "errors, but 4% of patients wholly wrong",
        (40,),
        most_notes=3,
        mentions=10,
        recall=0.9,
        missed=0.04,
    ),
}


def simulate_type(design: Design, runs: int, seed: int, population: int = 20_000) -> Tally:
    cohort = SetCohort if isinstance(design, SetDesign) else ChoiceCohort
    return simulate(design, runs, seed, population, cohort)


def _cell(outcomes: Outcomes, *kinds: str) -> str:
    """The mean over the figures of these kinds, or of all, and the highest of them, in percent."""
    by_kind = rates_by_kind(outcomes)
    rates = np.concatenate([by_kind[kind] for kind in kinds or by_kind])
    return f"{100 * rates.mean():.1f} ({100 * rates.max():.1f})"


def _print_errors(tallies: Mapping[str, Tally]) -> None:
    header = ["", "Design", "False passes", "False fails", "False alarms: spread", "Gap", "Effect"]
    rows = [
        [
            key,
            DESIGNS[key].name,
            _cell(tally.false_passes),
            _cell(tally.false_fails),
            *(_cell(tally.false_alarms, k) for k in ("Spread", "Largest gap", "Factor effects")),
        ]
        for key, tally in tallies.items()
    ]
    print_table("Error rates", header, rows)
    spreads = [
        [key, *(f"{mean:.3f}" for mean in np.mean(tally.spreads, axis=0))]
        for key, tally in tallies.items()
    ]
    print_table("Chance levels", ["", "Spread of equals", "`by_chance`"], spreads)
    for error in ("false_passes", "false_fails", "false_alarms"):
        print(f"\n### {error.replace('_', ' ').capitalize()}")
        print_misses({key: getattr(tally, error) for key, tally in tallies.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", nargs="+", choices=DESIGNS, default=list(DESIGNS))
    parser.add_argument("--runs", type=int, default=120, help="studies per design")
    parser.add_argument("--seed", type=int, default=2)
    arguments = parser.parse_args()
    runs, seed = arguments.runs, arguments.seed
    _print_errors({key: simulate_type(DESIGNS[key], runs, seed) for key in arguments.designs})


if __name__ == "__main__":
    main()
