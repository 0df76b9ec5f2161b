"""Photos and masks, upright and in 8-bit RGB, whatever the device wrote."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from casebases.errors import CaseBaseError, require_extra
from casebases.items import Item

#: Above a 108-megapixel phone's.
MOST_PIXELS = 120_000_000
LEAST_SIDE = 16
#: A photo is kept with its longer side reduced to this.
KEPT_SIDE = 1024
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".heic", ".heif", ".dcm"}
)
#: Added to 0xRRGGBB, to tell a mask's colour from a number.
COLOUR = 1 << 24
_FORMATS = ["JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF"]
_HEIF_BRANDS = (b"heic", b"heix", b"hevc", b"heim", b"heis", b"mif1", b"msf1")
_EXIF_TIME = "%Y:%m:%d %H:%M:%S"

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Photo:
    """An image with nothing of its metadata but the date."""

    #: [row, column, RGB], no longer than `KEPT_SIDE`.
    pixels: Pixels
    #: The upright width and height as taken. Users' coordinates and scales are in these pixels.
    size: tuple[int, int]
    taken: date | None = None

    @classmethod
    def of(cls, array: Any) -> "Photo":
        """From grey, RGB or RGBA values: bytes, deeper integers, or floats from 0 to 1."""
        values = np.asarray(array)
        if values.ndim == 3 and values.shape[2] == 1:
            values = values[..., 0]
        is_image = values.ndim == 2 or (values.ndim == 3 and values.shape[2] in (3, 4))
        if not is_image or values.dtype.kind not in "buif":
            raise CaseBaseError(
                f"An image is numbers in rows and columns, grey or RGB; not shape {values.shape}."
            )
        _check_size("The image", values.shape[1], values.shape[0])
        image = _as_rgb(Image.fromarray(_as_bytes(values)))
        return cls(_reduced(image), image.size)

    def to_item(self) -> Item:
        """The pixels as a PNG file, which carries the date."""
        exif = Image.Exif()
        if self.taken:
            stamp = self.taken.strftime(_EXIF_TIME)
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = stamp
        meta = {"size": list(self.size), "taken": self.taken and self.taken.isoformat()}
        return Item(meta, {"png": encode_png(self.pixels, exif=exif)})

    @classmethod
    def from_item(cls, item: Item) -> "Photo":
        (width, height), taken = item.meta["size"], item.meta["taken"]
        return cls(
            decode_png(item.arrays["png"]), (width, height), taken and date.fromisoformat(taken)
        )


def encode_png(pixels: Pixels, **settings: Any) -> Pixels:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG", compress_level=1, **settings)
    return np.frombuffer(buffer.getvalue(), np.uint8)


def decode_png(packed: Pixels) -> Pixels:
    return np.array(Image.open(io.BytesIO(packed.tobytes()), formats=["PNG"]))


def as_photo(source: Any) -> Photo:
    """A `Photo`, a file's path or an array, as a `Photo`."""
    if isinstance(source, Photo):
        return source
    return read_photo(source) if isinstance(source, str | Path) else Photo.of(source)


def read_photo(path: str | Path) -> Photo:
    with _opened(Path(path)) as image:
        taken, size = _date_taken(image), image.size
        # A JPEG decodes several times faster at a fraction of its size.
        shrink = min(KEPT_SIDE * 0.9 / max(size), 1)
        image.draft(None, (max(int(size[0] * shrink), 1), max(int(size[1] * shrink), 1)))
        if (
            image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            and image.format != "TIFF"
        ):
            size = size[::-1]
        pixels = _reduced(_as_rgb(ImageOps.exif_transpose(image)))
        return Photo(_in_srgb(pixels, image.info.get("icc_profile")), size, taken)


def _in_srgb(pixels: Pixels, profile: bytes | None) -> Pixels:
    """Phones often write Display P3, whose reds would look dull if read as they stand."""
    # A profile for grey or print, or a broken one, says nothing of these pixels.
    with suppress(ImageCms.PyCMSError):
        if profile:
            image, srgb = Image.fromarray(pixels), ImageCms.createProfile("sRGB")
            return np.array(ImageCms.profileToProfile(image, io.BytesIO(profile), srgb))
    return pixels


def read_mask(path: str | Path) -> tuple[NDArray[np.int32], dict[int, int]]:
    """Each pixel's value, and a palette's colours by index."""
    with _opened(Path(path)) as opened:
        if opened.format == "JPEG":
            raise CaseBaseError(f"{path} is a JPEG, which blurs a mask's values; save it as PNG.")
        image = ImageOps.exif_transpose(opened)
        if len(image.getbands()) == 1:
            palette = np.reshape(image.getpalette() or [], (-1, 3)).astype(np.int32)
            values = np.asarray(image.convert("L") if image.mode == "1" else image, np.int32)
            return values, dict(enumerate(_colour_codes(palette).tolist()))
        colours = np.asarray(image.convert("RGBA"))
        return np.where(colours[..., 3] < 128, 0, _colour_codes(colours)), {}


def _colour_codes(colours: NDArray[Any]) -> NDArray[np.int32]:
    red, green, blue = (colours[..., channel].astype(np.int32) for channel in range(3))
    codes: NDArray[np.int32] = COLOUR | red << 16 | green << 8 | blue
    return codes


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    if not path.is_file():
        raise CaseBaseError(f"There is no image file at {path}.")
    with path.open("rb") as file:
        head = file.read(132)
    formats = _FORMATS
    if head[8:12] in _HEIF_BRANDS:
        require_extra("pillow_heif", "photos").register_heif_opener()
        formats = ["HEIF"]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            is_dicom = head[128:] == b"DICM"
            with _read_dicom(path) if is_dicom else Image.open(path, formats=formats) as image:
                _check_size(str(path), *image.size)
                yield image
    except CaseBaseError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(str(path)) from error
    except UnidentifiedImageError as error:
        raise CaseBaseError(
            f"{path} is not an image that can be read. Use JPEG, PNG, TIFF, WebP, HEIC or DICOM."
        ) from error
    except Exception as error:  # Each decoder has errors of its own for a damaged file.
        cause = str(error).strip().rstrip(".")
        raise CaseBaseError(f"Cannot read {path}: {cause}. Copy or export it again.") from error


def _too_large(name: str) -> CaseBaseError:
    return CaseBaseError(f"{name} has over {MOST_PIXELS // 10**6} megapixels; reduce or crop it.")


def _check_size(name: str, width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise _too_large(name)
    if min(width, height) < LEAST_SIDE:
        raise CaseBaseError(f"{name} is {width} x {height}; each side needs {LEAST_SIDE} pixels.")


def _read_dicom(path: Path) -> Image.Image:
    """The first frame, as a viewer shows it."""
    pydicom = require_extra("pydicom", "photos")
    header = pydicom.dcmread(path, stop_before_pixels=True)
    if "Rows" not in header:
        raise CaseBaseError(f"{path} is a DICOM file without an image.")
    _check_size(str(path), header.Columns, header.Rows)
    values = pydicom.pixels.pixel_array(path, index=0)
    shading = header.PhotometricInterpretation
    if shading == "PALETTE COLOR":
        values = pydicom.pixels.apply_color_lut(values, header)
    elif values.ndim == 2 and (values.dtype != np.uint8 or "WindowCenter" in header):
        values = pydicom.pixels.apply_modality_lut(values, header)
        values = pydicom.pixels.apply_voi_lut(values, header).astype(np.float32)
        values = (values - values.min()) / (np.ptp(values) or 1)
    values = _as_bytes(values)
    image = Image.fromarray(255 - values if shading == "MONOCHROME1" else values)
    day = header.get("AcquisitionDate") or header.get("ContentDate") or header.get("StudyDate")
    image.info["day"] = str(day or "")
    return image


def _date_taken(image: Image.Image) -> date | None:
    stamp = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.DateTimeOriginal)
    try:
        day = str(stamp or image.info.get("day"))[:10].replace(":", "").replace("-", "")
        return datetime.strptime(day, "%Y%m%d").date()
    except ValueError:
        return None


def _as_bytes(values: NDArray[Any]) -> Pixels:
    """Deeper values are divided by the least full scale, of 1, 8, 10, ... bits, that holds them."""
    if values.dtype == np.uint8:
        return values
    if not np.isfinite(values).all():
        raise CaseBaseError("The image has values that are not numbers.")
    values = values.astype(np.float32) - min(float(values.min()), 0)
    top = float(values.max())
    full = next((2**bits - 1 for bits in (1, 8, 10, 12, 16) if top <= 2**bits - 1), top)
    scaled: Pixels = np.rint(values * (255 / full)).astype(np.uint8)
    return scaled


def _as_rgb(image: Image.Image) -> Image.Image:
    """What is transparent becomes black, as padding is."""
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_as_bytes(np.asarray(image)))
    if image.has_transparency_data:
        black = Image.new("RGBA", image.size, "black")
        image = Image.alpha_composite(black, image.convert("RGBA"))
    return image.convert("RGB")


def _reduced(image: Image.Image) -> Pixels:
    image = image.copy()
    image.thumbnail((KEPT_SIDE, KEPT_SIDE))
    return np.array(image)
