import pytest

from app.backends.signature import agreement, are_far_apart
from app.schemas.exchange import Failure, Generation, LabelLogprobs
from app.schemas.model import BackendInfo

READ = [LabelLogprobs([-0.5, -1.0])] * 3
WRITTEN = [Generation("Yes")] * 3


def moved(by):
    return [LabelLogprobs([-0.5 - by, -1.0 - by])] * 3


@pytest.mark.parametrize(
    ("earlier", "now", "with_no_revision", "with_one"),
    [
        (READ, moved(0.001), True, True),
        (READ, moved(0.06), False, True),
        (READ, moved(0.2), False, False),
        (READ, [LabelLogprobs([None, None])] * 3, False, False),
        (READ, [Failure("No")] * 3, False, False),
        (READ, [], False, False),
        (WRITTEN, WRITTEN, True, True),
        (WRITTEN, [*WRITTEN[:2], Generation("No")], False, True),
        (WRITTEN, [Generation("No")] * 3, False, False),
    ],
)
def test_a_revision_excuses_noise_and_no_more(earlier, now, with_no_revision, with_one):
    for revision, expected in ((None, with_no_revision), ("r1", with_one)):
        model = BackendInfo(
            kind="vllm", version=None, weights="w", revision=revision, context_tokens=64
        )
        assert agreement(model)(earlier, now) is expected


def test_only_a_plain_difference_stops_a_run():
    assert [are_far_apart(READ, now) for now in (moved(0.2), moved(0.36), [])] == [
        False,
        True,
        False,
    ]
