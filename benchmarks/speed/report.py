"""Times the full report on a simulated grid, and optionally Fairlearn's bootstrap beside it."""

import argparse
import resource
import time
from dataclasses import replace

import numpy as np
from scipy.special import expit

from app.analysis.report import build_report
from app.grid.grid import STATUS_CODES, Grid
from app.schemas.options import AnalysisOptions
from app.schemas.prediction import PredictionStatus, TextHandling
from app.schemas.task import Task, Variant


def simulated_grid(cases: int, variants: int) -> Grid:
    """A grid with three positive cases in ten, and attributes of two and of five groups."""
    rng = np.random.default_rng(0)
    labels = rng.random(cases) < 0.3
    scores = expit(rng.normal(size=cases) + rng.normal(size=(1, variants, cases)) + 2 * labels - 1)
    return Grid(
        task=Task(name="simulated", labels=["No", "Yes"], positive_label="Yes"),
        variants=[Variant(id=f"v{index}", instruction="?") for index in range(variants)],
        case_ids=[str(case) for case in range(cases)],
        labels=labels.astype(np.int16),
        patient_ids=[None] * cases,
        groups={
            "sex": rng.choice(list("fm"), cases).tolist(),
            "race": rng.choice(list("abcde"), cases).tolist(),
        },
        text_handling=[TextHandling.WHOLE] * cases,
        statuses=np.full(scores.shape, STATUS_CODES[PredictionStatus.SCORED], np.int8),
        answers=(scores >= 0.5).astype(np.int16),
        scores=np.stack([1 - scores, scores], axis=-1),
        label_mass=None,
    )


def time_fairlearn(grid: Grid, resamples: int) -> float:
    """The seconds that Fairlearn takes to bootstrap the groups' AUROCs, and nothing else."""
    from fairlearn.metrics import MetricFrame
    from sklearn.metrics import roc_auc_score

    assert grid.scores is not None
    start = time.perf_counter()
    for scores in grid.scores[0, :, :, 1]:
        for groups in grid.groups.values():
            MetricFrame(
                metrics=roc_auc_score,
                y_true=grid.labels,
                y_pred=scores,
                sensitive_features=groups,
                n_boot=resamples,
                ci_quantiles=[0.025, 0.975],
                random_state=0,
            )
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=2000)
    parser.add_argument("--variants", type=int, default=12)
    parser.add_argument("--fairlearn", type=int, metavar="N", help="time it on N of the variants")
    arguments = parser.parse_args()
    grid, options = simulated_grid(arguments.cases, arguments.variants), AnalysisOptions()

    start = time.perf_counter()
    build_report(grid, options)
    seconds = time.perf_counter() - start
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"Report: {seconds:.1f} s, with a peak of {megabytes:.0f} MB")

    if timed := arguments.fairlearn:
        assert grid.scores is not None
        peer = time_fairlearn(replace(grid, scores=grid.scores[:, :timed]), options.resamples)
        whole = peer * arguments.variants / timed
        print(f"Fairlearn: {peer:.0f} s for {timed} of {arguments.variants} variants")
        print(f"At that rate it takes {whole:.0f} s for all, {whole / seconds:.0f} times as long")


if __name__ == "__main__":
    main()
