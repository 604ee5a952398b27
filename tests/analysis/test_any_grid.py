"""However broken a grid is, every figure is either sound or null with a reason."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from app.analysis.comparison.compare import compare
from app.grid.answer_kind import NO_LABEL
from app.schemas.options import AnalysisOptions
from app.tasks.types import metrics_of
from tests.grid.grids import estimates_in, make_grid, report_of


def broken_grid(rng, labels, names):
    shape = (rng.integers(1, 3), rng.integers(1, 4), len(labels))
    scores = rng.dirichlet([rng.choice([0.01, 1])] * len(names), size=shape)
    grid = make_grid(
        labels,
        scores=scores[..., 1].round(1) if len(names) == 2 else scores,
        names=names,
        patient_ids=rng.choice(["", "p", "q"][rng.integers(3) :], len(labels)).tolist(),
        groups={"x": rng.choice(["a", "b", ""], len(labels)).tolist()},
        factors=[{"f": rng.choice(["a", "b"])} for _ in range(shape[1])],
    )
    broken = rng.random(shape) < rng.choice([0, 0, 0.1, 1], size=(shape[1], 1))
    hidden = broken[..., None] | (rng.random(grid.scores.shape) < 0.05)
    has_scores = rng.random() < 0.7
    task = {
        "metric": rng.choice(
            [
                n
                for n, metric in metrics_of(grid.task).items()
                if has_scores or not metric.needs_scores
            ]
        ).item(),
        "prevalence": rng.choice([None, 1e-6, 0.999]) if len(names) == 2 else None,
    }
    return replace(
        grid,
        task=grid.task.model_copy(update=task),
        statuses=np.where(broken, rng.integers(1, 6, size=(shape[1], 1)), 0).astype(np.int8),
        answers=np.where(broken, NO_LABEL, grid.answers),
        scores=np.where(hidden, np.nan, grid.scores) if has_scores else None,
    )


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 2**32), st.integers(1, 25), st.sampled_from(["NY", "ABC"]))
def test_any_grid_gives_a_report_and_a_comparison(seed, cases, names):
    rng = np.random.default_rng(seed)
    labels = rng.integers(rng.choice([NO_LABEL, 0]), len(names), size=cases)
    baseline, candidate = (broken_grid(rng, labels, names) for _ in range(2))
    report = report_of(candidate, min_group_size=1)
    change = compare(baseline, candidate, AnalysisOptions(min_group_size=1))

    for result in (report, change):
        for path, figure in estimates_in(result).items():
            if figure.value is None:
                assert figure.reason, path
                assert figure.low is figure.high is None, path
            else:
                floor = -1 if result is change or "change" in path else 0
                assert floor <= figure.low <= figure.value <= figure.high <= 1, path
                assert figure.low < figure.high, path
        assert type(result).model_validate_json(result.model_dump_json()) == result
