"""Erasing a patient: their data, and whatever was fitted to it."""

import shutil
from pathlib import Path

from casebases.erasure import Erasure, erase_patient, find_patient
from casebases.errors import CaseBaseError
from casebases.snapshot import load_table
from casebases.store import Store
from cbr.learn.versions import refit_after_erase
from cbr.progress import Progress, silent

#: Collections that sum up many patients, and are made again on request.
_FITTED = ("clusters", "evaluations")
#: Beside the base, an interrupted evaluation leaves its predictions in a folder with this ending.
_RESUME = ".resume"


def cases_to_erase(base: str | Path, patient: str | int, *, by: str | None = None) -> int:
    """How many cases `erase` would remove. A patient who is not in the base is refused."""
    with Store(base) as store:
        return len(find_patient(store, str(patient), by)[0])


def erase(
    base: str | Path, patient: str | int, *, by: str | None = None, progress: Progress = silent
) -> Erasure:
    """Remove a patient for good, and keep later imports from bringing them back.

    The patient is looked for in the column `by`, or else the patient column, or else the id.
    """
    with Store(base) as store:
        with store.change("erase"):
            progress("Erasing", 0, 3)
            erasure = erase_patient(store, str(patient), by)
            progress("Refitting", 1, 3)
            for collection in _FITTED:
                store.remove(collection)
            if len(store.schema):
                refit_after_erase(store, load_table(store), progress)
        if (unfinished := Path(f"{store.path}{_RESUME}")).is_dir():
            shutil.rmtree(unfinished)
        progress("Rewriting the file", 2, 3)
        try:
            store.compact()
        except CaseBaseError as error:
            raise CaseBaseError(
                "The patient is erased, but the file could not be rewritten, so its unused space "
                "may hold traces. Free some disk space, and run the same command again."
            ) from error
    return erasure
