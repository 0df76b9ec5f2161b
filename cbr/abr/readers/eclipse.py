"""Interacoustics' Eclipse XML, by the maker's description. No device's own file has been tried."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from casebases.errors import CaseBaseError
from cbr.abr.readers.fields import count, matrix, number, optional, positive
from cbr.abr.readers.settings import ear_of, reference_in, unnamed_subject
from signals.abr.waveform import Conditions, Waveform

_SHOWN_SAMPLES = 450
_MICROVOLTS_PER_COUNT = 1e6 * 1.6 / 32768


def read_eclipse(text: str, path: Path) -> list[Waveform]:
    try:
        root = fromstring(text.lstrip(), forbid_dtd=True)
    except DefusedXmlException as error:
        raise CaseBaseError("It declares XML entities or a DTD, which are not read.") from error
    except ParseError as error:
        raise CaseBaseError(f"It is not well-formed XML: {error}.") from error
    # An export is one patient's session, so the patient's own fields are never read.
    subject = unnamed_subject(path, 2)
    return [_waveform(element, subject) for element in root.findall(".//{*}Waveform")]


def _waveform(element: Element, subject: str) -> Waveform:
    def stated(name: str) -> str:
        return element.get(name) or element.findtext(f".//{{*}}{name}") or ""

    buffers = [
        matrix([[value.text or ""] for value in values], 1)[0, :_SHOWN_SAMPLES]
        for name in ("IPSI_A_Raw", "IPSI_B_Raw")
        if (values := element.findall(f".//{{*}}{name}/{{*}}Value"))
    ]
    if len(buffers) != 2 or len(buffers[0]) != len(buffers[1]):
        raise CaseBaseError("A waveform needs IPSI_A_Raw and IPSI_B_Raw, of equal length.")
    if not 0 <= (gain := number(stated("Gain"), "Gain")) <= 200:
        raise CaseBaseError(f"Gain should be 0 to 200 dB, not {gain:g}.")
    halves = np.array(buffers) * _MICROVOLTS_PER_COUNT / 10 ** (gain / 20)
    rate, stimulus = positive(stated("SampleRate"), "SampleRate"), stated("StimuliType").casefold()
    is_broadband = "click" in stimulus or ("chirp" in stimulus and "nb" not in stimulus)
    conditions = Conditions(
        ear=ear_of(stated("StimuliSide")),
        stimulus=stimulus,
        frequency_hz=None if is_broadband else optional(stated("Frequency")),
        stimuli_per_second=optional(stated("StimuliRate")),
        masking=stated("MaskingLevel") if optional(stated("MaskingLevel")) else "",
        reference=reference_in(stated("IntensityUnit")),
        device="Interacoustics Eclipse",
    )
    return Waveform(
        halves.mean(axis=0),
        rate,
        -number(stated("PrestimulusSamples") or "0", "PrestimulusSamples") * 1000 / rate,
        number(stated("Intensity"), "Intensity"),
        conditions,
        count(stated("NumberOfMeasurements")),
        halves,
        subject=subject,
    )
