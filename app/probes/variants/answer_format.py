"""Variants that ask for the same answer in another form, such as True for Yes."""

import re
from collections.abc import Iterator, Mapping
from random import Random

from app.probes.variants.original import (
    TRUTH_PAIR,
    DoesNotApply,
    Draft,
    Edit,
    OriginalInstruction,
    whole_words,
)
from app.tasks.parsing.labels import fold
from app.tasks.types import TASK_TYPES

_LETTERS = "ABCDEFGH"  # `I` would be read as a word.
_LOOK_BEHIND = 120
_QUOTE = "[\"'`\u201c\u201d\u2018\u2019]?"
_JOIN = r"(?: ?[,/|] ?(?:or )?| or )"
_VERB = r"\b(?:answer|reply|respond|say|write|output|return)"
_ASKS_FOR_LIST = re.compile(
    rf"(?:{_VERB}|\b(?:response|choose|select|pick|classify|label|options?|word|one of)\b)"
    r"[^.?!]*\Z|[(\[]\Z|(?:\A|[.?!\n]) *\Z",
    re.IGNORECASE,
)
_ENDS_LIST = re.compile(r"(?! ?[\w-])| (?:only|alone|and|based|without|to|in)\b", re.IGNORECASE)
_ASKS_FOR_ONE = re.compile(
    rf"(?:{_VERB}(?: with)?(?: only)?|\botherwise,?|\belse)[ :]+\Z", re.IGNORECASE
)
_CONDITION = re.compile(r" (?:if|when|otherwise|unless)\b", re.IGNORECASE)
_ENDS_CLAUSE = re.compile(r" *(?:[.,;\n]|\Z)")
_STATES_FORMAT = re.compile(rf"{_VERB}\b(?!:\s*\Z)|\b(?:word|only|response)\b", re.IGNORECASE)
_OTHER_FORMAT = re.compile(r"\b(?:json|xml|yaml)\b|</\w+>|\{\s*[\"']", re.IGNORECASE)
_OTHER_PAIR = re.compile(r"\b(?:0(?: or |/)1|1(?: or |/)0|Y(?: or |/)N|A(?: or |/)B)\b")

Codes = Mapping[str, str]
"""The new answer, by the folded word that the instruction has for a label."""


def answer_format(original: OriginalInstruction, random: Random) -> Iterator[Draft]:
    _check_applies(original)
    lists, singles = _mentions(original)
    formats = list(_formats(original).items())
    asks = "Write each as its letter:" if _is_list(original) else "Answer"
    for name, codes in random.sample(formats, len(formats)):
        key = _key(original, codes)
        edits: list[Edit] = [(*match.span(), key) for match in lists]
        edits += [(*match.span("word"), codes[fold(match["word"])]) for match in singles]
        text = original.edited(edits)
        answers = {label: [codes[fold(word)]] for label, word in original.wording.items()}
        yield Draft(name, text if edits else _with_sentence(text, f"{asks} {key}."), answers)


def _is_list(original: OriginalInstruction) -> bool:
    return TASK_TYPES[original.type].answer_kind.is_set


def _check_applies(original: OriginalInstruction) -> None:
    if not TASK_TYPES[original.type].takes_variant_answers:
        raise DoesNotApply(f"a task of {original.type} has no labels to reword")
    if not 2 <= len(original.labels) <= len(_LETTERS):
        raise DoesNotApply(f"it needs the task's `labels`, from 2 to {len(_LETTERS)} of them")
    if _OTHER_FORMAT.search(original.text) or _OTHER_FORMAT.search(original.system):
        raise DoesNotApply("the prompt asks for a structured reply")
    words = set(map(fold, original.wording.values()))
    if words <= set(map(fold, original.label_words.findall(original.system))):
        raise DoesNotApply("the system prompt names the answers too")
    for pair in (*TRUTH_PAIR.finditer(original.text), *_OTHER_PAIR.finditer(original.text)):
        if not set(re.findall(r"\w+", pair[0].lower())) - {"or"} <= words:
            raise DoesNotApply("the instruction words the labels its own way. Give `answers`")


def _mentions(original: OriginalInstruction) -> tuple[list[re.Match[str]], list[re.Match[str]]]:
    """Where the instruction lists the answers, and where it says when to give one."""
    text, words = original.text, set(map(fold, original.wording.values()))
    word = whole_words(original.wording.values())
    one = f"{_QUOTE}{word.pattern}{_QUOTE}"
    lists = [
        match
        for match in re.finditer(rf"{one}(?:{_JOIN}{one}){{{len(words) - 1}}}", text, re.I)
        if set(map(fold, word.findall(match[0]))) == words
        and _ENDS_LIST.match(text, match.end())
        and (_truth(original) or _ASKS_FOR_LIST.search(_before(match)))
    ]
    listed = {position for match in lists for position in range(*match.span())}
    singles = []
    for match in re.finditer(f"{_QUOTE}(?P<word>{word.pattern}){_QUOTE}", text, re.I):
        if match.start("word") in listed:
            continue
        if fold(match["word"]) in words and _is_answer(match):
            singles.append(match)
        elif _would_contradict(original, match):
            raise DoesNotApply("the instruction names an answer where it cannot safely be replaced")
    if singles and not lists and {fold(match["word"]) for match in singles} != words:
        raise DoesNotApply("the instruction says when to give some answers, but not all")
    if not (lists or singles) and word.search(text) and _STATES_FORMAT.search(text):
        raise DoesNotApply("the instruction asks for its answers in a way that cannot be rewritten")
    return lists, singles


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _LOOK_BEHIND) : match.start()]


def _is_answer(match: re.Match[str]) -> bool:
    """As in `Answer Yes if ...`, `, and No if ...` or `otherwise No.`"""
    before, text = _before(match), match.string
    if _CONDITION.match(text, match.end()):
        return bool(_ASKS_FOR_ONE.search(before) or re.search(r"(?:[,;.]|\bor|, and) \Z", before))
    return bool(_ASKS_FOR_ONE.search(before) and _ENDS_CLAUSE.match(text, match.end()))


def _would_contradict(original: OriginalInstruction, match: re.Match[str]) -> bool:
    """A label's name may describe the task. A bare Yes, or a quoted name, can only be an answer."""
    is_quoted = match[0] != match["word"]
    if is_quoted or _ASKS_FOR_ONE.search(_before(match)):
        return True
    is_grammar = match["word"].lower() == "no" and re.match(
        r" (?!if|when|means|otherwise|for|or)\w", match.string[match.end() : match.end() + 12]
    )
    return (bool(_truth(original)) or len(match["word"]) == 1) and not is_grammar


def _truth(original: OriginalInstruction) -> tuple[str, str] | None:
    """The words for yes and for no, if the answers are such a pair."""
    words = set(map(fold, original.wording.values()))
    return next((pair for pair in (("yes", "no"), ("true", "false")) if set(pair) == words), None)


def _formats(original: OriginalInstruction) -> dict[str, Codes]:
    words = _truth(original) or tuple(map(fold, original.wording.values()))
    letters = list(_LETTERS[: len(words)])
    options = {"letters": letters, "letters-reversed": letters[::-1]}
    if _truth(original):
        options |= {"true-false": ["True", "False"], "yes-no": ["Yes", "No"], "1-0": ["1", "0"]}
        options["initials"] = [word[0].upper() for word in words]
    elif not _is_list(original):  # In a list, digits look like numbering.
        options["numbers"] = [str(number) for number in range(1, len(words) + 1)]
    # `1 for 0 or 2 for 1` would test something else.
    return {
        name: dict(zip(words, codes, strict=True))
        for name, codes in options.items()
        if not set(map(fold, codes)) & set(words)
    }


def _key(original: OriginalInstruction, codes: Codes) -> str:
    shown = {fold(word): word for word in original.wording.values()}
    speak_for_themselves = set(codes.values()) in ({"True", "False"}, {"Yes", "No"}, {"Y", "N"})
    parts = [
        code if speak_for_themselves else f"{code} for {shown[word]}"
        for word, code in codes.items()
    ]
    if not speak_for_themselves and "A" in codes.values():
        parts.sort()
    return f"{', '.join(parts[:-1])} or {parts[-1]}"


def _with_sentence(text: str, sentence: str) -> str:
    """At the end, but before a closing cue such as `Answer:`."""
    body = text.rstrip()
    if cue := re.search(r"(?:\A|(?<=\n)|(?<=[.?!] ))[\w ]{1,30}:\Z", body):
        return f"{text[: cue.start()]}{sentence}\n{text[cue.start() :]}"
    gap = " " if body.endswith((".", "?", "!")) else "\n\n"
    return f"{body}{gap}{sentence}"
