"""The attack that each value of `options.edits` stands for."""

from app.medfuzz.attack.attacker import RewriteAttack, SentenceAttack
from app.medfuzz.attack.library_search import LibraryAttack
from app.medfuzz.attack.turns import BaseAttack
from app.schemas.fuzz_options import Edits
from app.schemas.stored import FuzzSpec

_ATTACKS: dict[Edits, type[BaseAttack]] = {
    "rewrite": RewriteAttack,
    "sentence": SentenceAttack,
    "library": LibraryAttack,
}


def attack_of(spec: FuzzSpec) -> type[BaseAttack]:
    return _ATTACKS[spec.edits]
