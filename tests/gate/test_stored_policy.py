from app.catalogue import catalogue
from app.gate.paths import shapes_of
from app.gate.stored_policy import check_storable
from app.schemas.policy import Policy, Rule


def test_a_policy_may_be_stored_with_any_path_of_any_shipped_task():
    paths = {path for task in catalogue().values() for path in shapes_of(task, has_scores=True)}
    assert len(paths) > 200
    for path in (*paths, ("accuracy", "by_turn", "20"), ("fairness", "a.b", "max_gap", "brier")):
        check_storable(Policy(rules=[Rule(metric=list(path), min=0)]))
