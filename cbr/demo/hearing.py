"""Simulated ABR series for some of the demo clinic's patients."""

from pathlib import Path

import numpy as np

from casebases.raw import RawColumn, RawTable
from casebases.schema import Attribute, Schema
from casebases.snapshot import load_table
from casebases.store import Store
from cbr.abr.attribute import items_of
from cbr.ingest.importing import import_cases
from cbr.ingest.media import FEATURES, MEDIA
from signals.abr.simulate import Ear, simulate_series

ABR = Attribute("abr", "waveform", label="Auditory brainstem response")
_LEVELS_DB = [80.0, 60.0, 50.0, 40.0, 30.0, 20.0, 10.0]


def add_demo_abr(path: str | Path, patients: int = 40, seed: int = 0) -> None:
    """A series at the first visit of each of the first patients. The threshold rises with age,
    and neuropathy slows the brainstem."""
    random = np.random.default_rng(seed)
    with Store(path) as store, store.change("simulate recordings"):
        table = load_table(store)
        visits = np.sort(np.unique(table.groups, return_index=True)[1])[:patients].tolist()
        keys = [f"waveform-simulated-{number}" for number in range(1, len(visits) + 1)]
        for visit, key in zip(visits, keys, strict=True):
            years = table["age"].data[visit] - 60
            ear = Ear(
                threshold_db=max(25 + 0.6 * years + random.normal(0, 6) + random.exponential(8), 5),
                size=random.lognormal(0.1, 0.2),
                delay_ms=random.normal(-0.15, 0.1),
                central_delay_ms=0.5 * ("neuropathy" in table.text("complications", visit)),
            )
            series = simulate_series(
                ear, _LEVELS_DB, random, sweep_uv=random.lognormal(0.4, 0.3), sweep_counts=(3000,)
            )
            for collection, item in zip((MEDIA, FEATURES), items_of(series), strict=True):
                store.put(collection, key, item)
    columns = {"visit": RawColumn.of([table.id(v) for v in visits]), ABR.name: RawColumn.of(keys)}
    import_cases(path, RawTable(columns, "the simulated recordings"), schema=Schema((ABR,)))
