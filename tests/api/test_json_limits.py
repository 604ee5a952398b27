"""Counting the values of a JSON body without parsing it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.api.http import json_limits
from app.settings import Settings


def test_the_largest_real_request_fits():
    groups = dict.fromkeys(["sex", "race", "age", "language", "insurance"], "a")
    case = {"id": "1", "text": 'A, "b": [c]', "label": 1, "patient_id": 1, "groups": groups}
    prediction = {"case": "1", "variant": "v1", "scores": {"A": 0.2, "B": 0.3, "C": 0.5}}
    cases = ",".join([json.dumps(case)] * 200_000)
    predictions = ",".join([json.dumps(prediction)] * 1_000_000)
    content = f'{{"cases": [{cases}], "predictions": [{predictions}]}}'.encode()
    found = json_limits.check_json_limits(content, Settings().max_body_values, "")
    assert found == 2 + 200_000 * 10 + 1_000_000 * 6


TEXTS = st.text('\\":,[]{}a', max_size=8)
VALUES = st.recursive(
    TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=10
)


@given(VALUES, st.integers(1, 9))
def test_punctuation_in_a_string_is_not_counted_wherever_a_step_ends(value, step):
    content, counts = json.dumps(value), []
    json.loads(content, object_pairs_hook=lambda pairs: counts.append(len(pairs)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_limits, "_STEP_BYTES", step)
        assert json_limits.check_json_limits(content.encode(), 10_000, "") == sum(counts)
