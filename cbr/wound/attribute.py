"""An image as an attribute of a case."""

from pathlib import Path

from casebases.items import Item
from casebases.readers.images import read_photo
from casebases.schema import Attribute
from signals.images import image_features


def load(path: Path, attribute: Attribute) -> tuple[Item, Item]:
    """The pixels and date, and the features that cases are matched on."""
    photo = read_photo(path)
    return photo.to_item(), Item(arrays=image_features(photo.pixels))
