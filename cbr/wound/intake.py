"""Reading what users give with photos: folders, tables, dates and coordinates."""

import datetime
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from casebases.dates import read_date, write_date
from casebases.errors import CaseBaseError
from casebases.infer import infer_schema
from casebases.raw import RawTable
from casebases.readers import read_table
from casebases.readers.images import SUFFIXES
from casebases.schema import Attribute
from casebases.table import Table, natural_key
from casebases.values import match_key

_MASK_WORD = re.compile(r"[-_ .](masks?|labels?|seg|segmentation|gt)$")
COLUMNS = {
    "photo": Attribute("photo", "image"),
    "patient": Attribute("patient", role="patient"),
    "wound": Attribute("wound"),
    "date": None,
    "pixels_per_cm": None,
    "box": Attribute("box"),
    "mask": Attribute("mask", "image"),
}
_SYNONYMS = {"file": "photo", "image": "photo", "patient_id": "patient", "scale": "pixels_per_cm"}


def image_files(source: str | Path) -> list[Path]:
    """The images in a folder, or the one file."""
    path = Path(source)
    if path.is_file():
        return [path]
    if not path.is_dir():
        raise CaseBaseError(f"There is no file or folder {path}.")
    files = [f for f in path.iterdir() if f.suffix.lower() in SUFFIXES and f.name[0] != "."]
    if not files:
        raise CaseBaseError(f"{path} holds no images.")
    return sorted(files, key=lambda file: natural_key(file.name))


def _by_stem(files: Iterable[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for file in files:
        if found.setdefault(_MASK_WORD.sub("", file.stem.casefold()), file) != file:
            raise CaseBaseError(f"{file} has the same name as another file beside it; rename one.")
    return found


def paired(images: str | Path, masks: str | Path) -> tuple[list[tuple[Path, Path]], list[Path]]:
    """Each photo with the mask of its name, and the files of either kind that have no partner."""
    if Path(images).is_file() and Path(masks).is_file():
        return [(Path(images), Path(masks))], []
    photo_files, mask_files = image_files(images), image_files(masks)
    if Path(images).samefile(masks):
        mask_files = [file for file in mask_files if _MASK_WORD.search(file.stem.casefold())]
        photo_files = [file for file in photo_files if file not in mask_files]
    photos, labels = _by_stem(photo_files), _by_stem(mask_files)
    pairs = [(file, labels[stem]) for stem, file in photos.items() if stem in labels]
    if not pairs:
        raise CaseBaseError(
            f"No photo in {images} has a mask in {masks}. "
            "The mask of 12.jpg is 12.png or 12_mask.png."
        )
    return pairs, [(photos | labels)[stem] for stem in sorted(photos.keys() ^ labels.keys())]


def as_date(given: str | datetime.date) -> datetime.date:
    days = read_date(str(given))
    if days is None:
        raise CaseBaseError(f"{given!r} is not a date, or could be two. Write it as 2025-03-31.")
    return datetime.date.fromisoformat(write_date(days)[:10])


def numbers_in(text: str, form: str) -> list[float]:
    """Numbers between commas or spaces, as many as `form` names; any even count for `X,Y,...`."""
    try:
        numbers = [float(part) for part in re.split(r"[\s,;]+", text.strip(" ()[]"))]
    except ValueError:
        numbers = []
    fits = len(numbers) % 2 == 0 if form.endswith("...") else len(numbers) == form.count(",") + 1
    if not (numbers and fits):
        raise CaseBaseError(f"{text!r} is not of the form {form}.")
    return numbers


def read_visits(path: Path) -> list[tuple[str, dict[str, Any]]]:
    """For each row of a table of photos, its place and what it gives of `COLUMNS`."""
    raw, columns = read_table(path), {}
    for name, column in raw.columns.items():
        key = match_key(name).replace(" ", "_")
        if (key := _SYNONYMS.get(key, key)) in COLUMNS:
            if key in columns:
                raise CaseBaseError(f"{path.name} has two columns for the {key}; remove one.")
            columns[key] = column
    if "photo" not in columns:
        raise CaseBaseError(f"{path.name} needs a column photo; it may have {', '.join(COLUMNS)}.")
    declared = {name: attribute for name in columns if (attribute := COLUMNS[name])}
    raw = RawTable(columns, raw.source, raw.row_numbers, declared)
    table = Table.parse(raw, infer_schema(raw).schema)
    rows = []
    for position in range(len(table)):
        texts = {name: table.text(name, position) for name in columns}
        rows.append((raw.place(position), {name: text for name, text in texts.items() if text}))
    return rows
