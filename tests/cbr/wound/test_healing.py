import datetime
import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

from casebases.errors import CaseBaseError
from cbr.demo.wounds import simulate_wound
from cbr.wound.frame import Frame
from cbr.wound.healing import Visit, judge
from cbr.wound.size import Size, marker_scale, measure


def visit(day, area, unit="cm", unknown=0, **more):
    date = datetime.date(2025, 1, 1) + datetime.timedelta(day)
    return Visit(f"W{day}", date, Size(area, 0, 0, 0, 0.1 * area, unit), {}, unknown, **more)


@pytest.mark.parametrize(
    ("visits", "verdict", "reduction", "stalled"),
    [
        ([visit(28, 4), visit(0, 10)], "shrinking", 60, False),
        ([visit(0, 10), visit(22, 8), visit(30, 7)], "shrinking", 30, True),
        ([visit(0, 10), visit(28, 9.5)], "no clear change", 5, True),
        ([visit(0, 10), visit(28, 15)], "growing", -50, True),
        ([visit(0, 10), visit(7, 7)], "shrinking", None, None),
        ([visit(0, 10), visit(60, 2)], "shrinking", None, False),
        ([visit(0, 10), visit(28, 4), visit(56, 4)], "shrinking", 60, True),
        ([visit(0, 10), visit(28, 3), visit(35, 6)], "growing", 70, True),
        ([visit(0, 900, "pixels"), visit(28, 300, "pixels")], "withheld", None, None),
        ([visit(0, 900, "pixels"), visit(28, 3)], "withheld", None, None),
        ([visit(0, 10), visit(28, 3, unknown=0.3)], "withheld", None, None),
        ([visit(0, 10), visit(28, 3, dark_area=5)], "withheld", None, None),
        ([visit(0, 10, dark_area=5), visit(28, 3, dark_area=5)], "shrinking", 70, False),
        ([visit(0, 10), visit(28, 0)], "withheld", None, None),
        ([visit(0, 10), visit(28, 0, confirmed=True)], "shrinking", 100, False),
    ],
)
def test_verdicts(visits, verdict, reduction, stalled):
    healing = judge("1", "heel", visits)
    assert (healing.verdict, healing.four_week_reduction) == (verdict, pytest.approx(reduction))
    assert healing.stalled is stalled


def test_an_ellipse_is_measured():
    y, x = np.indices((200, 200)) - 99.5
    along, across = (x + y) / 2**0.5, (x - y) / 2**0.5
    frame = Frame((400, 400), (0, 0, 400, 400), (200, 200))
    size = measure((along / 80) ** 2 + (across / 40) ** 2 < 1, frame)[0].scaled(20)
    measured = size.area, size.perimeter, size.length, size.width
    assert measured == pytest.approx((np.pi * 32, 38.75, 16, 8), rel=0.015)


def test_a_marker_gives_the_scale():
    image = Image.new("RGB", (400, 300), (220, 170, 150))
    draw = ImageDraw.Draw(image)
    draw.ellipse((20, 20, 99, 92), "green")
    draw.regular_polygon((250, 100, 40 * 2**0.5), 4, 30, "blue")
    draw.ellipse((20, 200, 200, 240), "green")
    assert marker_scale(np.asarray(image), (60, 60), 2) == pytest.approx(40, rel=0.025)
    assert marker_scale(np.asarray(image), (250, 100), 2) == pytest.approx(40, rel=0.025)
    with pytest.raises(CaseBaseError, match="no plain disc"):
        marker_scale(np.asarray(image), (100, 220), 2)


def test_the_demo_courses(run, base):
    courses = [json.loads(line) for line in run("wound", "track", base, "--json").out.splitlines()]
    said = [(course["verdict"], course["stalled"]) for course in courses]
    assert said == [("shrinking", False), ("no clear change", True), ("withheld", None)]
    assert courses[0]["four_week_reduction"] == pytest.approx(70, abs=2)
    assert "Stalled." in run("wound", "track", base, "--patient", "p0002").out


def test_a_table_of_visits_with_their_own_scales(run, base, tmp_path):
    for name, scale in (("near", 32), ("far", 20)):
        Image.fromarray(simulate_wound(5, 4, 0.3, 0, scale)[0]).save(tmp_path / f"{name}.png")
    table = tmp_path / "visits.csv"
    rows = "Photo;Patient;Wound;Date;Scale\nnear.png;007;toe [left];01/03/2025;32,0\n"
    table.write_text(rows + "gone.png;007;toe [left];29/03/2025;20,0\n")
    assert "row 3" in run("wound", "add", base, "--table", table).err
    assert "007" not in run("wound", "list", base).out
    table.write_text(table.read_text().replace("gone", "far"))
    for _ in range(2):
        assert "toe [left]" in run("wound", "add", base, "--table", table).out
    course = json.loads(run("wound", "track", base, "--patient", "007", "--json").out)
    assert [visit["date"] for visit in course["visits"]] == ["2025-03-01", "2025-03-29"]
    assert course["verdict"] == "no clear change"
    assert (
        "another patient" in run("wound", "add", base, tmp_path / "far.png", "--patient", "8").err
    )


def test_box_and_scale_of_a_stored_photo_can_be_changed(wounds):
    before = wounds.track("P0001").visits[0].size.area
    wounds.add("W1", pixels_per_cm=48, box=(10, 10, 150, 150))
    assert wounds.track("P0001").visits[0].size.area == pytest.approx(before / 4, rel=0.03)
    assert wounds.add("W1", box=[]).box is None
    with pytest.raises(CaseBaseError, match="cannot be right"):
        wounds.add("W1", pixels_per_cm=0)
