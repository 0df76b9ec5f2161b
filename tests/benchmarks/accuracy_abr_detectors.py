"""False detections on noise alone, and docs/images/abr-sensitivity.png."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from cbr.abr.analysis import analyse_series
from cbr.abr.readers import read_series
from cbr.abr.readers.settings import Settings
from signals.abr.presets import RODENT
from signals.abr.simulate import RATE_HZ, Ear, background, simulate_series
from signals.abr.waveform import Series, Waveform
from tests.benchmarks.accuracy_abr import MOUSE
from tests.benchmarks.harness import DATA

ALPHA, LEVELS = 0.01, [60, 55, 50, 45, 40, 35]
SETUPS = {
    "Five repeated recordings": {"sweep_counts": (500, 500, 1000, 1000, 2000)},
    "Half-averages": {"span_ms": (0, 15)},
    "Pre-stimulus window": {"halves": False},
    "Late window": {"halves": False, "span_ms": (0, 20)},
    "Late window, rodent, 8.5 ms": {"halves": False, "span_ms": (0, 8.5), "sweep_uv": 4},
}
PLOT = Path(__file__).parents[2] / "docs" / "images" / "abr-sensitivity.png"


def print_rates(name, deaf, hearing=()):
    p_values = [level.evidence.p_value for a in deaf for level in a.levels]
    shares = [
        np.mean(np.less(p_values, ALPHA)),
        np.mean([a.threshold.level_db is not None for a in deaf]),
    ]
    shares += [np.mean([a.levels[3].present is True for a in hearing])] if hearing else []
    print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |", flush=True)


def simulated_noise(random, series=1000):
    for name, setup in SETUPS.items():
        preset = "rodent" if "rodent" in name else "human"
        ear = Ear(50, RODENT, 3) if preset == "rodent" else Ear(50, size=3)
        deaf, hearing = (
            [
                analyse_series(simulate_series(e, LEVELS, random, **setup), preset)
                for _ in range(series)
            ]
            for e in (Ear(200), ear)
        )
        print_rates(name, deaf, hearing)


def flipped_sweeps(random, series=400, sweeps=200):
    (real,) = read_series(DATA / "abr" / "mouse-sweeps" / "wt-01_16kHz.npz", Settings(**MOUSE))

    def flipped(w):
        chosen = random.permutation(w.sweeps)[:sweeps] * random.choice([-1, 1], (sweeps, 1))
        return Waveform.of_sweeps(chosen, w.rate_hz, level_db=w.level_db, conditions=w.conditions)

    made = (Series(tuple(map(flipped, real.waveforms[:6]))) for _ in range(series))
    whole, halves = [], []
    for one in made:
        whole.append(analyse_series(one))
        halves.append(analyse_series(Series(tuple(replace(w, sweeps=None) for w in one.waveforms))))
    print_rates("Sign-flipped mouse sweeps", whole)
    print_rates("The same, as half-averages", halves)
    for name in ("fsp_p", "hotelling_t2_p"):
        p_values = [level.features[name] for a in whole for level in a.levels]
        print(f"{name}: {np.mean(np.less_equal(p_values, ALPHA)):.1%} of {len(p_values)} levels")


def trial(random, snr, sweeps=64):
    """Each detector's score on a response 5 dB above threshold; lower means a response."""
    times = np.arange(-256, 320) * 1000 / RATE_HZ
    ear, made = Ear(20), []
    for level, size in ((30, 8), (25, snr)):
        response = ear.response(times, level)
        response *= size / np.sqrt(np.mean(response[(times >= 1.2) & (times <= 13)] ** 2))
        values = 0.05 * (response + np.sqrt(sweeps) * background(random, sweeps, len(times)))
        made.append(Waveform.of_sweeps(values, RATE_HZ, start_ms=-12.8, level_db=level))
    alone = analyse_series(Series((made[1],))).levels[0]
    followed = analyse_series(Series(tuple(replace(w, sweeps=None) for w in made))).levels[1]
    found = alone.features
    return {
        "Shape of the level above": followed.evidence.p_value,
        "Power against the noise": alone.evidence.p_value,
        "Hotelling's T²": found["hotelling_t2_p"],
        "Fsp": found["fsp_p"],
        "Half-averages' correlation": -found["half_correlation"],
        "Power ratio, before to after": found["power_ratio"],
        "Power ratio, 100 to 350 Hz": found["power_ratio_100_350_hz"],
        "Wavelet (D4) ratio": found["wavelet_ratio"],
    }


def sensitivity(random, trials=200):
    decibels = np.arange(-9, 16, 3)
    noise = [trial(random, 0) for _ in range(1500)]
    found = [[trial(random, 10 ** (db / 20)) for _ in range(trials)] for db in decibels]
    figure = Figure((8, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, marker in zip(noise[0], "os^vDPX*", strict=True):
        limit = np.quantile([scores[name] for scores in noise], ALPHA)
        shares = [np.mean([scores[name] <= limit for scores in row]) for row in found]
        axes.plot(decibels, shares, marker=marker, label=name)
    axes.set(xlabel="Signal-to-noise ratio of the average (dB)", ylabel="Share detected")
    axes.set_title("Simulated response near threshold, at 1% false detections", loc="left")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    PLOT.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(PLOT, dpi=100)


if __name__ == "__main__":
    for part in (simulated_noise, flipped_sweeps, sensitivity):
        part(np.random.default_rng(2))
