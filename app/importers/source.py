"""Defines a file to be imported, and the errors that name a place in one."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, BinaryIO, TypeVar

from pydantic import BaseModel, ValidationError

from app.decoding import detect_encoding, encoding_sample
from app.errors import InvalidRequest

HEAD_BYTES = 64 * 1024
_M = TypeVar("_M", bound=BaseModel)


@dataclass(frozen=True)
class Source:
    """An open, seekable file with its name, which may include folders."""

    name: str
    file: BinaryIO

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/"))

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def rewound(self) -> BinaryIO:
        self.file.seek(0)
        return self.file

    def head(self, size: int = HEAD_BYTES) -> bytes:
        head = self.rewound().read(size)
        self.file.seek(0)
        return head

    @cached_property
    def head_encoding(self) -> str:
        """The likely encoding of the head. It is kept, since each format looks at every file."""
        return detect_encoding(encoding_sample(self.head())) or "utf-8"

    def line(self, number: int) -> str:
        return f"{self.name}, line {number}"


def fault(place: str, cause_and_fix: str) -> InvalidRequest:
    return InvalidRequest(f"{place}: {cause_and_fix}")


def validated(model: type[_M], place: str, **values: Any) -> _M:
    try:
        return model(**values)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        what = f"`{first['loc'][0]}`" if first["loc"] else "it"
        cause = first["msg"].replace("Value error,", "Here") if not first["loc"] else first["msg"]
        raise fault(place, f"{what} is not valid. {cause}.") from None
