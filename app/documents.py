"""Reads YAML and JSON files as people save them."""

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


_TextKeepingLoader.yaml_implicit_resolvers = {}
for _tag, _pattern in {
    "bool": r"true|false",
    "null": r"null|~|",
    "int": r"-?(0|[1-9][0-9]*)",
    # `1.10` stays text, so that it is not the same id as `1.1`. Numeric settings still read it.
    "float": r"-?(0|[1-9][0-9]{0,5})\.[0-9]{0,8}[1-9]",
    "merge": r"<<",
}.items():
    _TextKeepingLoader.add_implicit_resolver(
        f"tag:yaml.org,2002:{_tag}", re.compile(rf"(?:{_pattern})\Z"), None
    )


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


def _describe(path: Path, error: yaml.YAMLError) -> str:
    mark = getattr(error, "problem_mark", None)
    place = f"{path}, line {mark.line + 1}" if mark else str(path)
    if isinstance(error, _RepeatedKey):
        return f"{place}: the key {error.problem} is given twice."
    return (
        f"{place}: not valid YAML. Indent with spaces, and put quotes around text that holds "
        "a colon or a comma, or starts with a brace."
    )
