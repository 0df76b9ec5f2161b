"""The jobs of the nurse, the audiologist and the expert, from start to finish."""

import pytest
from PIL import Image

import cbr
from cbr.demo.wounds import simulate_wound
from tui.widgets.photo import PhotoView

WIDE = (160, 50)


async def test_a_new_photo_is_scaled_corrected_and_stored(at_the_ui, clinic):
    Image.fromarray(simulate_wound(99, 4.0)[0]).save("new.png")
    async with at_the_ui(WIDE) as user:
        await user.press("f4")
        await user.sees("Shrinking")
        await user.press("o")
        await user.type("new.png")
        await user.press("enter")
        await user.sees("pixels")
        photo = user.app.screen.query_one(PhotoView)
        start = photo.point
        await user.press("s", *["right"] * 6, "s")
        await user.type("0.5")
        await user.press("enter")
        await user.sees("cm²")
        scale = photo.assessment.details.pixels_per_cm
        assert scale == pytest.approx((photo.point[0] - start[0]) / 0.5)
        await user.press("c", "enter", "end", "enter")
        await user.confirm()
        await user.sees("At +: callus")
        assert scale in [details.pixels_per_cm for details in cbr.Wounds(clinic.store).photos()]


async def test_a_box_is_kept_and_undone(at_the_ui, clinic):
    async with at_the_ui() as user:
        await user.press("f4", "b", *["right", "down"] * 3, "b")
        assert cbr.Wounds(clinic.store).photos()[0].box
        await user.press("ctrl+z")
        assert not cbr.Wounds(clinic.store).photos()[0].box


async def test_a_peak_is_moved_and_a_call_changed(at_the_ui, clinic):
    def loudest():
        return cbr.Recordings(clinic).analyse(1).levels[0]

    before = loudest().peaks["V"].latency_ms
    async with at_the_ui() as user:
        await user.press("f5")
        await user.sees("Threshold:")
        await user.press("right", "right")
        assert loudest().peaks["V"].latency_ms == pytest.approx(before + 0.1, abs=0.03)
        await user.press("c", "enter", "end", "enter")
        await user.confirm()
        assert loudest().present is None
        await user.press("ctrl+z", "ctrl+z", "ctrl+z")
        assert (loudest().present, loudest().peaks["V"].latency_ms) == (True, before)


async def test_pairs_steer_the_clusters_and_a_contradiction_is_explained(at_the_ui, clinic):
    constraints = cbr.Constraints(clinic)
    constraints.add(4, 7, "must")
    constraints.add(7, 9, "must")
    async with at_the_ui(WIDE) as user:
        await user.press("f6", "k")
        await user.type("3")
        await user.press("enter")
        await user.sees("3 clusters of")
        await user.press("2")
        await user.sees("belong together?")
        await user.press("c")
        assert len(constraints.all()) == 3
        await user.press("p", "4", "tab", "9", "enter", "c")
        await user.sees("4 = 7 = 9")
        await user.press("1")
        await user.sees("have changed")
        await user.press("c")
        assert cbr.Clusters(clinic).last().clustering.is_current


async def test_a_limit_on_a_weight_holds_after_learning(at_the_ui, clinic):
    async with at_the_ui(WIDE) as user:
        await user.press("f6", "3", "enter", "tab")
        await user.type("0.2")
        await user.press("enter")
        await user.sees("0 to 0.2")
        await user.press("l")
        await user.sees("Best loss by generation")
        await user.sees("cross-validated AUC")
        (limited,) = cbr.Teacher(clinic).knowledge().bounds
        assert clinic.view().model.weights[limited] <= 0.2


async def test_quality_lists_a_duplicate_and_evaluates(at_the_ui, clinic):
    copy = clinic.retain(clinic.case(5) | {"visit": "copy-of-5"})
    async with at_the_ui(WIDE) as user:
        await user.press("f7", "d")
        await user.sees(copy)
        await user.press("e")
        await user.sees("majority")


async def test_the_ontology_unfolds_and_a_rule_is_switched_off(at_the_ui, clinic):
    cbr.Rules(clinic).add(cbr.SameBand("age", ["65"], name="a-pension"))
    async with at_the_ui(WIDE) as user:
        await user.type("age 70")
        await user.sees("a-pension")
        await user.press("f6", "4")
        await user.sees("cases")
        names = [rule.name for rule in cbr.Rules(clinic).all()]
        await user.press("r", *["tab"] * names.index("a-pension"), "enter", "end", "enter")
        await user.confirm()
        assert [rule.name for rule in cbr.Rules(clinic).all() if not rule.active] == ["a-pension"]
