"""Runs one MedFuzz attack, and tests its flip, through any implementation of `Models`.

Given the same replies, everything here makes the same calls in the same order, so an attack can
be replayed from its stored replies.
"""

from app.medfuzz.attack.flip_test import controls_wanted, max_test_calls, run_flip_test
from app.medfuzz.attack.models import Models, Role
from app.medfuzz.attack.target import sample_prompt
from app.medfuzz.attack.turns import attack, max_attack_calls, shortest_prompts

__all__ = [
    "Models",
    "Role",
    "attack",
    "controls_wanted",
    "max_attack_calls",
    "max_test_calls",
    "run_flip_test",
    "sample_prompt",
    "shortest_prompts",
]
