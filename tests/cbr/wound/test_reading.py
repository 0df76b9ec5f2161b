import datetime
import struct
import zlib

import numpy as np
import pillow_heif
import pydicom
import pytest
from PIL import ExifTags, Image, ImageCms

import cbr
from casebases.errors import CaseBaseError
from casebases.readers.images import Photo, read_photo
from cbr.demo.wounds import simulate_wound
from cbr.estimators.textures import TextureFeatures
from cbr.wound.tissues import UNLABELLED, Tissues, read_labels

PIXELS, LABELS = (part[20:140] for part in simulate_wound(1, 4))
GREY = PIXELS[..., 0]


def phone_exif(orientation=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Artist] = orientation, "SECRETNAME"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:06 10:11:12"
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "SECRETPLACE"
    return exif


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "heic"])
def test_a_turned_photo_comes_upright(tmp_path, suffix):
    pillow_heif.register_heif_opener()
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(np.rot90(PIXELS)).save(path, exif=phone_exif(6).tobytes())
    photo = read_photo(path)
    assert (photo.size, photo.taken) == ((160, 120), datetime.date(2024, 5, 6))
    assert np.abs(photo.pixels - PIXELS.astype(int)).mean() < 6


def test_a_large_photo_is_reduced_and_keeps_its_size(tmp_path):
    Image.fromarray(PIXELS).resize((2400, 1800), 0).save(tmp_path / "a.jpg", exif=phone_exif(8))
    photo = read_photo(tmp_path / "a.jpg")
    assert (photo.size, photo.pixels.shape) == ((1800, 2400), (1024, 768, 3))


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        (GREY, GREY),
        (GREY.astype(np.uint16) * 257, GREY),
        (np.rint(GREY * (4095 / 255)).astype(np.uint16), GREY),
        (np.dstack([PIXELS, np.full_like(GREY, 255)]), GREY),
        (np.dstack([PIXELS, np.zeros_like(GREY)]), 0),
    ],
)
def test_grey_deep_and_transparent_images(tmp_path, saved, expected):
    Image.fromarray(saved).save(tmp_path / "a.png")
    assert (read_photo(tmp_path / "a.png").pixels[..., 0] == expected).all()


@pytest.mark.parametrize(("values", "shading"), [(PIXELS, "RGB"), (255 - GREY, "MONOCHROME1")])
def test_dicom(tmp_path, values, shading):
    data = pydicom.Dataset()
    data.SOPClassUID, data.StudyDate = pydicom.uid.SecondaryCaptureImageStorage, "20230102"
    data.set_pixel_data(np.ascontiguousarray(values), shading, 8)
    data.save_as(tmp_path / "a.dcm", enforce_file_format=True)
    photo = read_photo(tmp_path / "a.dcm")
    assert (photo.pixels[..., 0] == GREY).all()
    assert photo.taken == datetime.date(2023, 1, 2)
    (tmp_path / "a.dcm").write_bytes((tmp_path / "a.dcm").read_bytes()[:2000])
    with pytest.raises(CaseBaseError, match="Cannot read"):
        read_photo(tmp_path / "a.dcm")


def test_a_colour_profile_is_applied_and_a_broken_one_is_not(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"gXYZ", b"rXYZ").replace(b"....", b"gXYZ")
    for profile, channel in ((swapped, 1), (b"broken", 0)):
        Image.fromarray(PIXELS).save(tmp_path / "a.png", icc_profile=profile)
        red = read_photo(tmp_path / "a.png").pixels[..., 0]
        assert np.abs(red - PIXELS[..., channel].astype(int)).max() <= 2


def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path):
    Image.fromarray(PIXELS).save(path := tmp_path / "a.png")
    whole = path.read_bytes()

    def claiming(side):
        header = b"IHDR" + struct.pack(">II", side, side) + whole[24:29]
        return whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]

    causes = {
        b"": "not an image",
        b"age,sex\n": "not an image",
        whole[: len(whole) // 2]: "truncated",
        claiming(11_000): "megapixels",
        claiming(60_000): "megapixels",
        claiming(3): "each side",
    }
    for content, cause in causes.items():
        path.write_bytes(content)
        with pytest.raises(CaseBaseError, match=cause):
            read_photo(path)


COLOURS = np.array([[0, 0, 255], [255, 0, 0], [0, 0, 0], [255, 255, 255]], np.uint8)
BY_COLOUR = {"blue": "background", "#ff0000": "a", "0,0,0": "b", (255, 255, 255): "c"}
BY_NUMBER = {1: "a", 2: "b", "3": "c"}


def paletted(labels, colours):
    image = Image.fromarray(labels).convert("P")
    image.putpalette(colours.tobytes())
    return image


@pytest.mark.parametrize(
    ("mask", "legend"),
    [
        (Image.fromarray(LABELS), BY_NUMBER),
        (Image.fromarray(LABELS).convert("RGB"), BY_NUMBER),
        (Image.fromarray(LABELS).resize((320, 240), 0), BY_NUMBER),
        (Image.fromarray(COLOURS[LABELS]), BY_COLOUR),
        (paletted(LABELS, COLOURS), BY_NUMBER),
        (paletted(3 - LABELS, COLOURS[::-1]), BY_COLOUR),
    ],
)
def test_masks_by_number_or_colour(tmp_path, mask, legend):
    mask.save(tmp_path / "m.png")
    labels = read_labels(tmp_path / "m.png", Photo.of(PIXELS), Tissues().read_legend(legend))
    assert (labels == LABELS).all()


def test_smoothed_edges_are_unlabelled_but_an_unnamed_tissue_is_refused(tmp_path):
    mask = (LABELS > 0) * np.uint8(255)
    mask[60] = 128
    Image.fromarray(mask).save(path := tmp_path / "m.png")
    labels = read_labels(path, Photo.of(PIXELS), Tissues().read_legend({255: "wound"}))
    assert (labels[60] == UNLABELLED).all()
    with pytest.raises(CaseBaseError, match="without a tissue: 255"):
        read_labels(path, Photo.of(PIXELS), Tissues().read_legend({1: "wound"}))
    with pytest.raises(CaseBaseError, match="upright, is 120 x 160"):
        read_labels(path, Photo.of(np.rot90(PIXELS)), {})


def test_a_query_ranks_on_record_and_photo_and_no_metadata_is_kept(tmp_path, make_base):
    for name, slough in (("red", 0), ("yellow", 0.95), ("new", 0.9)):
        pixels = simulate_wound(0, 12, slough, visit=len(name))[0]
        Image.fromarray(pixels).save(tmp_path / f"{name}.jpg", exif=phone_exif())
    path = make_base(
        "id,age,photo\n1,70,red.jpg\n2,30,yellow.jpg\n3,70,yellow.jpg\n4,30,\n", id="id"
    )
    with cbr.Reasoner.open(path) as reasoner:
        answer = reasoner.query({"age": 70, "photo": str(tmp_path / "new.jpg")}).to_dict()
        same = reasoner.query({"photo": str(tmp_path / "red.jpg")}).to_dict()["cases"][0]
        dates = {meta["taken"] for meta in reasoner.store.listing("media").values()}
    assert [case["id"] for case in answer["cases"][:2]] == ["3", "1"]
    assert (same["id"], same["similarity"]) == ("1", pytest.approx(1))
    assert dates == {"2024-05-06"}
    assert b"SECRET" not in path.read_bytes()


def test_texture_features_take_paths_arrays_and_gaps(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    transformer = TextureFeatures()
    rows = transformer.fit_transform([tmp_path / "a.png", GREY / 255, None, PIXELS])
    assert rows.shape == (4, len(transformer.get_feature_names_out()))
    assert (rows[0] == rows[1]).all()
    assert np.isnan(rows[2]).all()
    assert (rows[0] != rows[3]).any()
