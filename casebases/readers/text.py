"""A file's bytes, within the limit on size, and as text."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from pathlib import Path

from charset_normalizer import from_bytes

from casebases import limits
from casebases.errors import CaseBaseError

#: In order of preference: nearly any bytes are valid Windows text.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SMALL = 64 << 20


def read_bytes(path: Path) -> bytes:
    """The content of a file, which may be gzipped."""
    try:
        size = path.stat().st_size
        limits.check_size(size, size, path.name)
        if path.suffix.lower() != ".gz":
            return path.read_bytes()
        with gzip.open(path) as file:
            if len(content := file.read(_SMALL)) < _SMALL:
                return content
            # Measured before it is kept, so that a refusal costs little memory.
            while file.read(1 << 22):
                limits.check_size(file.tell(), size, path.name)
            file.seek(0)
            return file.read()
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise CaseBaseError(f"Cannot read {path}: {cause}.") from error


def open_text(path: Path) -> io.TextIOWrapper:
    """The file's text as a stream, with its line ends as they are."""
    content = read_bytes(path)
    fitting = from_bytes(content, cp_isolation=_ENCODINGS, threshold=inf, language_threshold=1)
    found = min(fitting, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if found is None or (found.encoding != "utf_16" and b"\0" in content[:32]):
        raise CaseBaseError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252.")
    encoding = "utf_8_sig" if found.encoding == "utf_8" else found.encoding
    return io.TextIOWrapper(io.BytesIO(content), encoding, newline="")


def read_text(path: Path) -> str:
    return open_text(path).read()


def open_zip(path: Path) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(path)
    try:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_size(size, path.stat().st_size, path.name)
    except CaseBaseError:
        archive.close()
        raise
    return archive


@contextmanager
def reading_as(what: str, source: str) -> Iterator[None]:
    """Name the file and its format, whatever a library raises about its content."""
    try:
        yield
    except CaseBaseError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
        raise CaseBaseError(f"Cannot read {source} as {what}: {cause}.") from error
