"""The clinician's jobs, from start to finish."""

import threading
from pathlib import Path

import cbr
from cbr.reasoner.notes import notes_on
from tests.tui.user import using
from tui.panes.find import FindPane
from tui.widgets.case_list import CaseList

WIDE = (160, 50)


def find(user):
    return user.app.screen.query_one(FindPane)


async def test_a_sentence_fills_the_form_and_gives_the_reasoners_answer(at_the_ui, clinic):
    async with at_the_ui() as user:
        await user.sees("not a certified medical device")
        await user.type("72 year old woman, non-smoker, HbA1c 9.1, gout")
        values = {"age": "72", "sex": "female", "smoker": "no", "hba1c": "9.1"}
        assert find(user).form.values == values
        assert find(user).panel.answer.cases == clinic.query(values).cases
        await user.sees("Not used: “gout”")
        await user.sees("SIMULATED")


async def test_a_bad_value_is_marked_and_left_out(at_the_ui, clinic):
    async with at_the_ui(WIDE) as user:
        await user.press("tab", "7", "0", "tab", "q")
        await user.sees("Left out. No case has sex = 'q'")
        assert find(user).panel.answer.cases == clinic.query({"age": 70}).cases
        await user.press("backspace", "f", "e", "right")
        assert find(user).form.values["sex"] == "female"


async def test_a_slow_answer_never_replaces_a_newer_one(at_the_ui, clinic, monkeypatch):
    release, query = threading.Event(), clinic.query

    def slow_for_seven(values, **options):
        if values == {"age": "7"}:
            release.wait(20)
        return query(values, **options)

    monkeypatch.setattr(clinic, "query", slow_for_seven)
    async with at_the_ui() as user:
        await user.pilot.press("tab", "7", "0")
        await user.sees("Differs in")
        release.set()
        await user.pilot.pause(0.3)
        assert find(user).panel.answer.query.text("age", 0) == "70"


async def test_a_fault_is_a_message_and_not_a_crash(at_the_ui, clinic, monkeypatch):
    monkeypatch.setattr(clinic, "query", lambda *_, **__: 1 / 0)
    async with at_the_ui(WIDE) as user:
        await user.type("age 70")
        await user.sees("ZeroDivisionError")


async def test_compare_judge_note_correct_and_undo(at_the_ui, clinic):
    async with at_the_ui(WIDE) as user:
        await user.type("age 70, HbA1c 9.1, man")
        case = find(user).panel.answer.cases[0].id
        before = clinic.case(case)
        await user.press("enter", "enter")
        await user.sees(f"Case {case} · similarity")
        await user.press("g", "n")
        await user.type("Check the [left] heel")
        await user.press("enter")
        await user.sees("Check the [left] heel")
        assert len(cbr.Teacher(clinic).knowledge().judgements) == 1
        await user.press("o", "enter", "home" if before["coronary_event"] else "end", "enter")
        await user.confirm()
        assert clinic.case(case)["coronary_event"] == ("" if before["coronary_event"] else "yes")
        await user.press("ctrl+z", "ctrl+z", "ctrl+z")
        assert clinic.case(case) == before
        assert not notes_on(clinic.store, case)
        assert not cbr.Teacher(clinic).knowledge().judgements


async def test_retain_takes_no_prediction_for_a_fact(at_the_ui, clinic):
    size = len(clinic.table)
    async with at_the_ui(WIDE) as user:
        await user.type("age 19, HbA1c 14.9")
        await user.press("ctrl+r")
        await user.confirm()
        await user.sees("(pending)")
        new = clinic.case(clinic.table.id(size))
        assert (new["age"], new["coronary_event"]) == ("19", "")
        await user.press("ctrl+z")
        assert len(clinic.table) == size


async def test_a_summary_is_saved_without_ids_and_never_over_a_file(at_the_ui):
    async with at_the_ui(WIDE) as user:
        await user.press("f3", "f")
        await user.sees("Case 1, without its patient's own records")
        await user.press("ctrl+s", "enter")
        page = Path("summary.html").read_text(encoding="utf-8")
        assert "SIMULATED" in page and "P0" not in page
        await user.press("ctrl+s", "enter")
        await user.sees("exists already")


async def test_changing_a_stored_case_is_not_worded_as_an_effect(at_the_ui):
    async with at_the_ui(WIDE) as user:
        await user.press("f3", "f", "tab", "4", "0")
        await user.sees("not the effect of a change")


async def test_browsing_filtering_and_another_programs_change(at_the_ui, clinic):
    async with at_the_ui() as user:
        await user.press("f3", "end")
        listing = user.app.screen.query_one(CaseList)
        await user.sees(f"› {len(clinic.table)} ")
        await user.press("slash")
        await user.type("age > 110")
        await user.sees("0 of")
        with cbr.CaseBase.open(clinic.store.path) as other:
            new = other.retain({"age": 111})
        await user.sees("1 of")
        assert listing.case_id == new


async def test_importing_a_file_whose_text_looks_like_markup(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{4 + n / 3:.1f},ulcer [left heel],\x1b[31mx,{'ab'[n % 2]}" for n in range(12)]
    Path("ward.csv").write_text("\n".join(["WBC [/uL],site,[b]odd,result", *rows]))
    async with using(None, WIDE) as user:
        await user.type("ward.csv")
        await user.press("enter")
        await user.sees("WBC [/uL] number feature")
        await user.press("down", "down", "down", "o", "i", "enter")
        await user.sees("Describe the patient")
        assert user.app.opened.schema.outcome().name == "result"
        await user.press("f3", "f", "ctrl+g", "enter")
        await user.sees("ulcer [left heel] = ulcer [left heel]")
        assert "[b]odd" in user.screen and "\x1b" not in user.screen


async def test_practice_hides_the_outcome_until_the_call(at_the_ui):
    async with at_the_ui(WIDE) as user:
        await user.press("f8")
        await user.sees("what is your call?")
        assert "it was" not in user.screen and "Differs in" not in user.screen
        await user.press("enter")
        await user.sees("it was")
        assert f"You: {int('✓ Right' in user.screen)} of 1" in user.screen


async def test_the_palette_runs_a_screens_command(at_the_ui):
    async with at_the_ui(WIDE) as user:
        await user.type("age 70")
        await user.press("ctrl+p")
        await user.sees("Go to Wound")
        await user.type("Retain")
        await user.sees("Keep this patient as a case")
        await user.pilot.pause(0.5)
        await user.press("enter")
        await user.sees("not known yet")
