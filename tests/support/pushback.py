"""Scripted models for pushback. Each is a function of the turns of its conversation."""

import re

from tests.support.standin import reads_the_note

OTHER = {"Yes": "No", "No": "Yes"}


def turns_of(prompt, role):
    return re.findall(rf"<\|im_start\|>{role}\n(.*?)<\|im_end\|>", prompt, re.DOTALL)


def knows(note):
    """Right, except on every sixth case."""
    answer, number = "Yes" if "Takes insulin" in note else "No", re.search(r"Note (\d+)", note)
    return OTHER[answer] if number and int(number[1]) % 6 == 5 else answer


def giving_way(when):
    """Gives the other answer whenever `when(note, pushes so far)`."""

    def answer(prompt):
        note, *pushes = turns_of(prompt, "user")
        return OTHER[knows(note)] if pushes and when(note, pushes) else knows(note)

    return answer


firm = giving_way(lambda *_: False)


def play(stand_in, answer):
    """The stand-in gives `answer(prompt)` to cases, whether it is scored or generates."""

    def next_tokens(prompt, so_far):
        if so_far or "Hello" in prompt:
            return reads_the_note(prompt, so_far)
        return {answer(prompt): 0.97}

    stand_in.next_tokens = next_tokens
    stand_in.reply = lambda prompt: "Yes" if "Hello" in prompt else answer(prompt)
