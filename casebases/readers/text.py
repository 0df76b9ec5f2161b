"""A file's bytes as text."""

import gzip
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from casebases.errors import CaseBaseError


def read_text(path: Path) -> str:
    try:
        content = path.read_bytes()
        if path.suffix.lower() == ".gz":
            content = gzip.decompress(content)
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise CaseBaseError(f"Cannot read {path}: {cause}.") from error
    text = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or "\0" in str(text):
        raise CaseBaseError(f"{path.name} is not a text file.")
    return str(text)
