"""The survey's key presses, in a headless terminal of 160 by 50."""

import asyncio
import time
from statistics import median

from textual.events import Key

import cbr
from tests.benchmarks.harness import DATA
from tests.benchmarks.survey_python import row
from tests.tui.user import using
from tui.panes.find import FindPane
from tui.widgets.case_list import CaseList


async def until(user, key, is_done):
    """Seconds from a key to the redrawn screen."""
    start, drawn = time.perf_counter(), asyncio.Event()
    user.app.post_message(Key(key, key if len(key) == 1 else None))
    while not is_done():
        await asyncio.sleep(0.001)
    user.app.screen.call_after_refresh(drawn.set)
    await drawn.wait()
    return time.perf_counter() - start


async def _typing(user, field):
    pane, times = user.app.screen.query_one(FindPane), []
    pane.form.fields[field].input.focus()
    await user.settle()
    for key in ["2", "backspace", "3", "backspace"] * 4:
        old = pane.panel.answer
        times.append(await until(user, key, lambda old=old: pane.panel.answer is not old))
        await asyncio.sleep(0.1)
    return median(times)


async def _measure(path, field, values):
    start = time.perf_counter()
    async with using(cbr.Reasoner.open(path), (160, 50), values) as user:
        await user.sees("Differs in")
        times = [time.perf_counter() - start, await _typing(user, field)]
        await user.press("f3")
        listing, pages = user.app.screen.query_one(CaseList), []
        for key in ["pagedown"] * 20 + ["end", "home"]:
            old = listing.cursor
            pages.append(await until(user, key, lambda old=old: listing.cursor != old))
        await user.press("f")
        return *times, await _typing(user, field), median(pages)


def keys(folder):
    """Opening; a changed field, in a short form and in a full one; a page of cases. Medians."""
    demo, large = cbr.create_demo(folder / "clinic.cbr"), folder / "diabetes.cbr"
    roles = {"outcome": "readmitted", "id": "encounter_id", "patient": "patient_nbr"}
    cbr.import_cases(large, DATA / "clinical" / "diabetes130.csv.gz", **roles)
    asked = "num_medications", {"gender": "Female", "age": "[70-80)", "time_in_hospital": "4"}
    row("The demo", *asyncio.run(_measure(demo, "duration", {"age": "70", "sex": "F"})))
    row("`diabetes130`", *asyncio.run(_measure(large, *asked)))
    cbr.Teacher(cbr.CaseBase.open(large)).learn()
    row("`diabetes130`, learned", *asyncio.run(_measure(large, *asked)))
