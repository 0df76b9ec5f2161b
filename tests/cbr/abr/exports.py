"""Writers of each device's format, for tests. `traces` is [level, half, sample], in microvolts."""

import numpy as np

from signals.abr.simulate import Ear, simulate_series

NAME = "Quillfeather"


def simulated(levels, seed=0, ear=None, **more):
    more = {"span_ms": (0, 16), "sweep_counts": (6000,)} | more
    series = simulate_series(ear or Ear(30), levels, np.random.default_rng(seed), **more)
    return np.array([waveform.halves for waveform in series.waveforms])


def table(rows, delimiter):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def smartep(levels, traces, rate, ear="R", subject=NAME, per_second=1):
    header = {
        "Identifier:": subject,
        "Ear:": ear,
        "Channel:": 1,
        "Stim. Rate:": per_second,
        "Sweeps:": 2000,
        "Smp. Period:": 1e6 / rate,
        "Stimulus:": 1,
        "Stim. Freq.": 0,
        "Masking:": 0,
        "Zero Position:": 1025 - traces.shape[2],
    }
    rows = [[key, *[value, *[""] * 5] * len(levels)] for key, value in header.items()]
    rows.append(["Intensity:", *(cell for level in levels for cell in (level, *[""] * 5))])
    rows.append(
        [
            "Data Pnt:",
            *["Average:", "(uV):", "Buffer1:", "(uV):", "Buffer2:", "(uV):"] * len(levels),
        ]
    )
    columns = [c for a, b in traces for c in (a * 99, (a + b) / 2, a * 99, a, b * 99, b)]
    padded = np.pad(columns, ((0, 0), (1024 - traces.shape[2], 0))).T.round(6).tolist()
    return table(rows + [[index, *row] for index, row in enumerate(padded, 1)], ",")


def cfts(levels, traces, rate):
    means = traces.mean(axis=1).T
    return (
        f":RUN-1\tLEVEL SWEEP\r:SW EAR: R\tSW FREQ: C:\\{NAME}\\chirp.wav\t# AVERAGES: 2000\t"
        f"REP RATE (/sec): 40\tSAMPLE (µsec): {1e6 / rate}\t\r:NOTES-{NAME}\r"
        f":LEVELS:{';'.join(map(str, levels))};\r:DATA\r"
    ) + table([*means, *means[::-1] + 9], "\t")


def fast(levels, traces, rate):
    names = ["Time (ms)", *(f"{kind}_{level}" for kind in ("Neural", "CM") for level in levels)]
    means = traces.mean(axis=1)
    rows = np.vstack([np.arange(traces.shape[2]) * 1000 / rate, means, means + 9]).T
    return (
        f"[FAST ABR]\nPath=C:\\{NAME}\nFrequency (kHz)=8\n[Params]\n"
        "Stimulus.Destination=Right ear\n"
        "Response.Averages=2000\n[DATA]\n" + "\t".join(names) + "  " + table(rows, "\t")
    )


def biosig(levels, traces, rate):
    text = f"ABR Group Header ===\n Records: {len(levels)}\n Subject ID: {NAME}\n{'-' * 20}\n"
    for level, trace in zip(levels, traces.mean(axis=1), strict=True):
        text += (
            f"\n Record Number: 1\n Aqu. Duration: {len(trace) * 1000 / rate} ms\n"
            f" No. Points: {len(trace)}\n No. Averages: 2000\n Variables: \n"
            f"  Freq = 8000 Hz\n  Level = {level} dB\n"
        ) + table(trace[:, None] / 1e6, "")
    return text


def eclipse(levels, traces, rate, sides=("Right",)):
    counts = traces / (1e6 * 1.6 / 32768 / 10 ** (80 / 20))
    text = f'<EPxxWaveforms xmlns="urn:example"><Patient><LastName>{NAME}</LastName></Patient>'
    for side in sides:
        for level, halves in zip(levels, counts, strict=True):
            a, b = ("".join(f"<Value>{value}</Value>" for value in half) for half in halves)
            text += (
                f'<Waveform Intensity="{level}" StimuliSide="{side}" SampleRate="{rate}">'
                "<Gain>80</Gain><NumberOfMeasurements>2000</NumberOfMeasurements><Response>"
                f"<IPSI_A_Raw>{a}</IPSI_A_Raw><IPSI_B_Raw>{b}</IPSI_B_Raw></Response></Waveform>"
            )
    return text + "</EPxxWaveforms>"


def plain(levels, traces, rate):
    names = ["Time (ms)", *(f"{level} dB {half} (µV)" for level in levels for half in "AB")]
    columns = [np.arange(traces.shape[2]) * 1000 / rate, *traces.reshape(-1, traces.shape[2])]
    return table([names, *np.array(columns).T.round(7)], ",")


WRITERS = [smartep, cfts, fast, biosig, eclipse, plain]
