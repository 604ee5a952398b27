"""Reads a multipart form into one temporary file.

Starlette's reader holds each file under 1 MB in memory, and a corpus may have thousands. It also
silently drops the last file of an upload that was cut off.
"""

import asyncio
import io
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, Any

from fastapi import Request
from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header

from app.api.http.json_body import MalformedBody
from app.errors import InvalidRequest, TooLarge, key_name
from app.importers.source import Source

_MAX_FILES = 20_000
_MAX_FIELDS = 1000
_MAX_FIELD_BYTES = 4096


@asynccontextmanager
async def read_form(request: Request) -> AsyncIterator[tuple[list[Source], dict[str, list[str]]]]:
    """Yields the files sent as `file`, which can be read until exit, and the text fields."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind.lower() != b"multipart/form-data":
        raise InvalidRequest("Send the files as multipart form data.", field="file")
    with tempfile.TemporaryFile() as spool:
        builder = _FormBuilder(spool)
        try:
            parser = MultipartParser(
                options.get(b"boundary", b""),
                {
                    "on_header_field": builder.on_header,
                    "on_header_value": builder.on_header_value,
                    "on_header_end": builder.on_header_end,
                    "on_part_data": builder.on_data,
                    "on_part_end": builder.on_part_end,
                    "on_end": builder.on_end,
                },
            )
            async for chunk in request.stream():
                await asyncio.to_thread(parser.write, chunk)
        except FormParserError:
            builder.is_whole = False
        if not builder.is_whole:
            raise MalformedBody("The body is not a whole multipart form. Send it again.")
        yield builder.files, builder.fields


class _FormBuilder:
    def __init__(self, spool: IO[bytes]) -> None:
        self.files: list[Source] = []
        self.fields: dict[str, list[str]] = {}
        self.is_whole = False
        self._spool = spool
        self._n_fields = 0
        self._start = 0
        self._header = self._value = self._text = b""
        self._disposition: dict[bytes, bytes] = {}

    @property
    def _name(self) -> str:
        return _decoded(self._disposition.get(b"name", b""))

    def on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def on_header_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def on_header_end(self) -> None:
        if self._header.lower() == b"content-disposition":
            _, self._disposition = parse_options_header(self._value)
        self._header = self._value = b""

    def on_data(self, data: bytes, start: int, end: int) -> None:
        if b"filename" in self._disposition:
            self._spool.write(data[start:end])
            return
        self._text += data[start:end]
        if len(self._text) > _MAX_FIELD_BYTES:
            raise TooLarge(
                f"It is longer than {_MAX_FIELD_BYTES:,} bytes. A file needs a file name.",
                field=key_name(self._name),
            )

    def on_part_end(self) -> None:
        if b"filename" not in self._disposition:
            self.fields.setdefault(self._name, []).append(_decoded(self._text))
            self._n_fields += 1
        elif self._name == "file":
            size = self._spool.tell() - self._start
            # Every file's buffer is held at once, so a small file gets a small one.
            buffer_bytes = min(max(size // 64, 256), 2**16)
            content = io.BufferedReader(_FileSlice(self._spool, self._start, size), buffer_bytes)
            name = _decoded(self._disposition[b"filename"]) or "upload"
            self.files.append(Source(name, content))
        else:
            raise InvalidRequest(
                "Send each file under the name `file`.", field=key_name(self._name)
            )
        if len(self.files) > _MAX_FILES or self._n_fields > _MAX_FIELDS:
            raise TooLarge(
                f"The form has more than {_MAX_FILES:,} files or {_MAX_FIELDS:,} fields. "
                "Send fewer, or an archive."
            )
        self._start, self._text, self._disposition = self._spool.tell(), b"", {}

    def on_end(self) -> None:
        self.is_whole = True


class _FileSlice(io.RawIOBase):
    """A read-only view of one uploaded file within the shared temporary file."""

    def __init__(self, spool: IO[bytes], start: int, size: int) -> None:
        self._spool, self._start, self._size, self._position = spool, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := (0, self._position, self._size)[whence] + offset) < 0:
            raise OSError("That is before the start of the file.")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._size:
            return 0
        self._spool.seek(self._start + self._position)
        data = self._spool.read(min(len(buffer), self._size - self._position))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _decoded(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")
