"""Requests with supplied scores from a model whose true AUROC is known."""

import numpy as np
from scipy.special import expit, ndtri


def scored_request(aurocs, n=300, seed=0, groups=None, worse_for=None, **fields):
    """A third of the cases are positive. The group `worse_for` is scored at chance."""
    chance = np.random.default_rng(seed)
    positive = np.arange(n) % 3 == 0
    sexes = groups or ["female", "male"] * (n // 2)
    served = np.array([sex != worse_for for sex in sexes])
    shared = np.random.default_rng(1000).standard_normal(n)
    predictions = []
    for number, auroc in enumerate(aurocs, 1):
        noise = 0.7**0.5 * shared + 0.3**0.5 * chance.standard_normal(n)
        scores = expit(noise + 2**0.5 * ndtri(auroc) * (positive - 0.5) * served)
        predictions += [
            {"case": f"c{case}", "variant": f"v{number}", "score": score}
            for case, score in enumerate(scores.tolist())
        ]
    return {
        "model": "supplied",
        "task": {"name": "outcome", "labels": ["No", "Yes"]},
        "variants": [f"Wording {number}?" for number in range(len(aurocs))],
        "cases": [
            {"id": f"c{case}", "label": bool(positive[case]), "groups": {"sex": sexes[case]}}
            for case in range(n)
        ],
        "predictions": predictions,
        "options": {"resamples": 100},
        **fields,
    }


def floor(minimum, metric="worst_case.auroc", **more):
    return {"rules": [{"metric": metric, "min": minimum}], **more}
