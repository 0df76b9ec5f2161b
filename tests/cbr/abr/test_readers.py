import zipfile

import edfio
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casebases.errors import CaseBaseError
from casebases.items import pack_arrays
from cbr.abr import readers
from cbr.abr.attribute import pack, unpack
from cbr.abr.readers import is_recording, read_series, read_waveforms
from cbr.abr.readers.settings import Settings, level_in
from tests.cbr.abr import exports

TRACES = np.random.default_rng(0).normal(0, 0.3, (2, 2, 200))


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")

    def write_file(text, name="export", encoding="utf-8"):
        (folder / name).write_bytes(text.encode(encoding))
        return folder / name

    return write_file


@pytest.mark.parametrize("writer", exports.WRITERS)
@settings(max_examples=10)
@given(
    levels=st.lists(st.integers(-10, 120), min_size=1, max_size=3, unique=True),
    size=st.integers(32, 200),
    rate=st.sampled_from([15_000, 20_000, 24414.0625, 100_000]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    ending=st.sampled_from(["\n", "\r\n"]),
)
def test_what_is_written_is_read_back(write, writer, levels, size, rate, encoding, ending):
    traces = np.random.default_rng(size).normal(0, 0.3, (len(levels), 2, size))
    path = write(writer(levels, traces, rate).replace("\n", ending), encoding=encoding)
    (series,) = read_series(path)
    assert [w.level_db for w in series.waveforms] == levels
    for waveform, halves in zip(series.waveforms, traces, strict=True):
        assert (waveform.rate_hz, waveform.start_ms) == (pytest.approx(rate), 0)
        np.testing.assert_allclose(waveform.microvolts, halves.mean(axis=0), atol=1e-5)
        if writer in (exports.smartep, exports.eclipse, exports.plain):
            np.testing.assert_allclose(waveform.halves, halves, atol=1e-5)


@pytest.mark.parametrize("writer", exports.WRITERS)
@settings(max_examples=25)
@given(
    place=st.floats(0, 1),
    length=st.sampled_from([1, 9, 10**6]),
    put=st.sampled_from(["", "x", "0", "\n"]),
)
def test_a_damaged_file_is_read_or_refused_by_name(write, writer, place, length, put):
    text = writer([60, 40], TRACES[..., :40], 20_000)
    at = int(place**3 * len(text))
    try:
        waveforms = read_waveforms(write(text[:at] + put + text[at + length :]))
    except CaseBaseError as error:
        assert "export" in str(error)
    else:
        assert all(np.isfinite(w.microvolts).all() for w in waveforms)


@pytest.mark.parametrize("writer", exports.WRITERS)
def test_no_identifier_is_kept(write, writer):
    (series,) = read_series(write(writer([60, 40], TRACES, 20_000), f"{exports.NAME}.txt"))
    media = pack(series)
    assert exports.NAME not in repr(series) + str(media.meta)
    assert exports.NAME.encode() not in pack_arrays(media.arrays)
    assert unpack(media).conditions == series.conditions


def test_files_group_by_subject_and_ear_and_a_copy_counts_once(write):
    files = [
        write(exports.smartep([level], TRACES[:1], 20_000, ear, subject), f"{place}.txt")
        for place, (level, ear, subject) in enumerate(
            [(60, "R", "a"), (40, "R", "a"), (40, "R", "a"), (60, "L", "a"), (60, "R", "b")]
        )
    ]
    assert [len(series.waveforms) for series in read_series(files)] == [2, 1, 1]


def test_two_animals_and_two_references_are_never_pooled(write):
    animals = [write(exports.cfts([60], TRACES[[n]], 20_000), f"ABR-{n}") for n in (0, 1)]
    assert len(read_series(animals)) == 2
    text = exports.plain(["60 dB nHL", "60 dB SPL"], TRACES, 20_000)
    assert [s.conditions.reference for s in read_series(write(text))] == ["nHL", "SPL"]


def test_smartep_padding_is_cut_though_it_is_not_zero(write):
    text = exports.smartep(
        [60], np.random.default_rng(0).normal(size=(1, 2, 1024)), 20_000, per_second=37.1
    )
    (waveform,) = read_waveforms(write(text.replace("Zero Position:,1,", "Zero Position:,530,")))
    assert waveform.start_ms == pytest.approx(-2.2)


def test_a_plain_file_is_asked_for_what_it_does_not_say(write):
    path = write(exports.table((TRACES[0, 0, :, None] * 1000).round(), ","))
    with pytest.raises(CaseBaseError, match="--rate"):
        read_waveforms(path)
    with pytest.raises(CaseBaseError, match="--unit"):
        read_waveforms(path, Settings(rate_hz=20_000))
    (waveform,) = read_waveforms(path, Settings(20_000, "nV", level_db=50, reference="nhl"))
    np.testing.assert_allclose(waveform.microvolts, TRACES[0, 0], atol=1e-3)
    assert waveform.conditions.decibels(waveform.level_db) == "50 dB nHL"


def test_a_spreadsheets_csv_reads_as_the_clean_one(write):
    clean = exports.plain([60, 40], TRACES, 20_000)
    saved = "Right ear;;;;\n\n" + clean.replace(",", ";").replace(".", ",") + ";;;;\n"
    for ours, theirs in zip(
        read_waveforms(write(saved)), read_waveforms(write(clean)), strict=True
    ):
        np.testing.assert_array_equal(ours.halves, theirs.halves)


@pytest.mark.parametrize("header", ["time,60,40", "t,60 dB,40 dB\nms,uV,uV", "ms,L60,L40"])
def test_headers_and_a_bad_first_sample(write, header):
    rows = exports.table(np.c_[np.arange(200) / 20, TRACES[0].T].round(5), ",")
    found = read_waveforms(write(f"{header}\n{rows}"))
    assert [(w.level_db, len(w.microvolts)) for w in found] == [(60, 200), (40, 200)]
    with pytest.raises(CaseBaseError, match="Sample 1, column 2"):
        read_waveforms(write(f"{header}\n0,n/a,0.1\n{rows.partition(chr(10))[2]}"))


def test_unrelated_columns_and_missing_rows_are_refused(write):
    lines = exports.plain([60], TRACES[:1], 20_000).splitlines()
    with pytest.raises(CaseBaseError, match="Name each column"):
        read_waveforms(write("\n".join(["time,ipsi,contra", *lines[1:]])))
    with pytest.raises(CaseBaseError, match="equal steps"):
        read_waveforms(write("\n".join(lines[:99] + lines[100:])))


@pytest.mark.parametrize(
    ("name", "level"), [("L05", 5), ("-5 dB", -5), ("ear-60dBnHL", 60), ("sweep12", None)]
)
def test_levels_in_names(name, level):
    assert level_in(name) == level


def test_xml_entities_are_not_expanded(write):
    text = exports.eclipse(["&level;"], TRACES[:1], 15_000)
    with pytest.raises(CaseBaseError, match="entities"):
        read_waveforms(write('<!DOCTYPE EPxxWaveforms [<!ENTITY level "60">]>' + text))


def test_limits(write, tmp_path, monkeypatch):
    with pytest.raises(CaseBaseError, match="50,000 samples"):
        read_waveforms(write("0.1\n" * 60_000))
    np.savez_compressed(tmp_path / "a.npz", L60=np.zeros((100, 400)))
    monkeypatch.setattr(readers.arrays, "MOST_VALUES", 1000)
    with pytest.raises(CaseBaseError, match="unpacks to more"):
        read_waveforms(tmp_path / "a.npz")
    monkeypatch.setattr(readers, "MOST_TEXT_BYTES", 100)
    with pytest.raises(CaseBaseError, match="larger than the limit"):
        read_waveforms(write("0.1\n" * 100))


def test_numpy_sweeps(tmp_path):
    sweeps = np.random.default_rng(0).integers(-500, 500, (40, 200), np.int16)
    np.savez(tmp_path / "m_16kHz.npz", L10=sweeps, L20=sweeps * 2, rate_hz=25_000, unit="0.01 uV")
    quiet, loud = read_waveforms(tmp_path / "m_16kHz.npz")
    assert (loud.level_db, loud.sweep_count, loud.conditions.frequency_hz) == (20, 40, 16_000)
    np.testing.assert_allclose(quiet.sweeps, sweeps / 100)
    np.savez(tmp_path / "objects.npz", L10=np.array([{}, {}]))
    with zipfile.ZipFile(tmp_path / "other.npz", "w") as archive:
        archive.writestr("notes.txt", "no array")
    for name in ("objects.npz", "other.npz"):
        with pytest.raises(CaseBaseError, match=name):
            read_waveforms(tmp_path / name, Settings(20_000, "uV"))


def test_a_continuous_edf_is_cut_at_its_annotations(tmp_path):
    sweep = np.sin(np.arange(200) / 5)
    values = np.tile(np.r_[sweep, sweep / 2], 25)
    marks = [edfio.EdfAnnotation(n / 50, None, f"{60 - 20 * (n % 2)} dB nHL") for n in range(50)]
    signal = edfio.EdfSignal(values / 1000, 10_000, label="Cz-A2", physical_dimension="mV")
    path = tmp_path / "a.edf"
    edfio.Edf([signal], annotations=marks, patient=edfio.Patient(name=exports.NAME)).write(path)
    (series,) = read_series(path)
    assert [(w.level_db, w.sweep_count) for w in series.waveforms] == [(60, 25), (40, 25)]
    np.testing.assert_allclose(series.waveforms[1].microvolts, sweep / 2, atol=1e-3)
    path.write_bytes(path.read_bytes()[:-999])
    with pytest.raises(CaseBaseError, match="whole EDF"):
        read_series(path)


def test_an_edf_of_averages(tmp_path):
    signals = [
        edfio.EdfSignal(trace, 20_000, label=f"{level} dB", physical_dimension="uV")
        for level, trace in zip((60, 40), TRACES[0], strict=True)
    ]
    edfio.Edf(signals, data_record_duration=0.01).write(tmp_path / "a.edf")
    (series,) = read_series(tmp_path / "a.edf")
    np.testing.assert_allclose(series.by_level()[40][0].microvolts, TRACES[0, 1], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "recordings", "rate", "samples"),
    [
        ("formats/ABR-136-1", 17, 25_000, 213),
        ("formats/XYZ999-ABR-15-1000.tsv", 13, 25_000, 213),
        ("formats/FBN_35_COCH_EXT_LEFT_12K.txt", 13, 32_000, pytest.approx(620, abs=20)),
        ("formats/KG_fzmaABR.csv", 1, 25_000, 625),
        ("mouse-sweeps/biosig-text/1-1.txt", 8, 24_414, 366),
        ("human-smartep/P6/TEMP-06-55db.TXT", 10, 40_000, 1024),
    ],
)
def test_real_exports(shared_data, name, recordings, rate, samples):
    found = read_waveforms(shared_data / "abr" / name)
    assert (len(found), round(found[0].rate_hz), len(found[0].microvolts)) == (
        recordings,
        rate,
        samples,
    )
    assert is_recording(shared_data / "abr" / name) != name.endswith(".csv")


def test_two_peoples_files_in_one_folder_are_not_pooled(tmp_path):
    names = ["ann_60dB", "ann-60dB (2)", "ann_40 dB_run1", "bob_60dB", "P1_60dB", "P2_60dB"]
    random = np.random.default_rng(0)
    for name in names:
        np.save(tmp_path / f"{name}.npy", random.normal(size=300))
    found = read_series(tmp_path, Settings(20_000, "uV"))
    assert sorted(len(series.waveforms) for series in found) == [1, 1, 1, 3]
