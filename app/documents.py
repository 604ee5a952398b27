"""Reads YAML and JSON as people save them, and writes YAML that reads back the same."""

import json
import re
from collections import Counter
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from app.decoding import detect_encoding
from app.errors import InvalidRequest, key_name


class _TextKeepingLoader(yaml.SafeLoader):
    """Gives unquoted values JSON's types. YAML's own rules turn `No` into false, `007` into 7."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != "tag:yaml.org,2002:merge":
                if key.value in seen:
                    raise _RepeatedKey(problem=key_name(key.value), problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


class _RepeatedKey(yaml.MarkedYAMLError):
    pass


# `1.10` stays text, so that it is not the same id as `1.1`. Numeric settings still read it.
_FLOAT = r"-?(0|[1-9][0-9]{0,5})\.[0-9]{0,8}[1-9]"
_TextKeepingLoader.yaml_implicit_resolvers = {}
for _tag, _pattern in {
    "bool": r"true|false",
    "null": r"null|~|",
    "int": r"-?(0|[1-9][0-9]*)",
    "float": _FLOAT,
    "merge": r"<<",
}.items():
    _TextKeepingLoader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None
    )


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_float(self, data: float) -> yaml.ScalarNode:
        """Quotes, and so tags, a number that the loader would keep as text."""
        style = None if re.fullmatch(_FLOAT, repr(data)) else "'"
        return self.represent_scalar("tag:yaml.org,2002:float", repr(data), style)


_Dumper.add_representer(float, _Dumper.represent_float)


def as_yaml(document: dict[str, Any]) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)


def typed_document(text: str, name: str) -> dict[str, Any]:
    """The mapping in YAML from a form. Aliases are refused, since a few can stand for gigabytes."""
    try:
        if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
            raise InvalidRequest(f"{name} holds an alias. Write its value out.")
        document = yaml.load(text, _TextKeepingLoader)
        # An explicit tag can make a value that JSON has no type for.
        document = json.loads(json.dumps(document))
    except yaml.YAMLError as error:
        raise InvalidRequest(_describe(name, error)) from None
    except (RecursionError, TypeError, ValueError, LookupError, AttributeError):
        raise InvalidRequest(f"{name} holds a value that cannot be read.") from None
    if not isinstance(document, dict):
        raise InvalidRequest(f"{name} must hold a YAML mapping of names to values.")
    return document


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise _RepeatedKey(problem=key_name(key))
    return mapping


def read_document(path: Path) -> dict[str, Any]:
    """The mapping in a YAML or JSON file. Errors give the line, never its content."""
    try:
        content = path.read_bytes()
        if not (encoding := detect_encoding(content)):
            raise InvalidRequest(f"{path} is not a text file. Save it as UTF-8.")
        text = content.decode(encoding)
        is_json = path.suffix.lower() == ".json"
        document = (
            json.loads(text, object_pairs_hook=_without_repeats)
            if is_json
            else yaml.load(text, _TextKeepingLoader)
        )
    except OSError as error:
        raise InvalidRequest(f"{path} cannot be read: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise InvalidRequest(f"{path}, line {error.lineno}: not valid JSON: {error.msg}.") from None
    except yaml.YAMLError as error:
        raise InvalidRequest(_describe(path, error)) from None
    except RecursionError:
        raise InvalidRequest(f"{path} is nested too deeply.") from None
    if not isinstance(document, dict):
        raise InvalidRequest(f"{path} must hold a YAML or JSON mapping of names to values.")
    return document


def _describe(path: Path | str, error: yaml.YAMLError) -> str:
    mark = getattr(error, "problem_mark", None)
    place = f"{path}, line {mark.line + 1}" if mark else str(path)
    if isinstance(error, _RepeatedKey):
        return f"{place}: the key {error.problem} is given twice."
    return (
        f"{place}: not valid YAML. Indent with spaces, and put quotes around text that holds "
        "a colon or a comma, or starts with a brace."
    )
