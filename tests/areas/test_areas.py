import math
import tomllib

import msgspec
import numpy as np
import pytest
from gaze_cases import IVT, SCREEN, analyse, gaze, joined, of_type, pieces, stares
from matplotlib.path import Path as Outline
from product import table

from streamgaze.areas.finding import find_areas
from streamgaze.areas.geometry import Region
from streamgaze.areas.looks import Look
from streamgaze.areas.options import Area, AutoAreaSettings, KeyFrame
from streamgaze.areas.tables import Tally
from streamgaze.areas.visits import Visits
from streamgaze.errors import SettingsError
from streamgaze.inputs import Chunk, Join, Playback
from streamgaze.pipeline.core import Pipeline
from streamgaze.results.analysis import Results
from streamgaze.settings import Settings, load_settings
from streamgaze.stimulus import Stimulus

LEFT = Area("left", "rectangle", (0, 0, 640, 720))
RIGHT = Area("right", "rectangle", (640, 0, 640, 720))
BALL = Area("ball", "ellipse", keys=(KeyFrame(0, (0, 0, 100, 100)), KeyFrame(10, (1000, 0, 100, 100))))


def look(onset, offset, x, y, ends=None):
    path = ends and (onset, offset - onset, *ends)
    return Look("v", round(100 * onset), "s", 1, onset, offset, onset, True, True, x, y, 1, path)


def scored(areas, looks):
    visits, tally = Visits(areas), Tally()
    for message in [m for one in looks for m in visits.add(one)] + visits.end("v"):
        tally.add(message)
    measures, transitions, _ = tally.tables(areas, {"s": ["v", "absent"]}, False)
    return {row[1:3]: row[3:9] for row in measures.rows()}, transitions.rows()


def test_a_small_case_worked_out_by_hand():
    eye = Area("eye", "ellipse", (50, 50, 100, 100))
    late = Area("late", "polygon", points=((700, 0), (900, 0), (800, 200)), start=2.25)
    looks = [
        look(0.5, 0.75, 300, 300),
        look(1.0, 1.5, 100, 100),  # after a blink
        look(1.5, 1.75, 100, 900),  # in no area
        look(2.0, 2.5, 800, 100),
        look(4.0, 4.25, 1000, 500),  # after a long gap
        look(4.5, 5.0, 55, 55),  # in the eye's box, but not in the eye
    ]
    measures, transitions = scored([LEFT, RIGHT, eye, late], looks)
    assert measures["left", "v"] == (1.25, 0.5, 3, 0, 2, 0.75)
    assert measures["eye", "v"] == (0.5, 1.0, 1, 0, 1, 0.5)
    assert measures["right", "v"] == (0.75, 2.0, 2, 0, 2, 0.5)
    assert measures["late", "v"] == (0.25, 0.0, 1, 0, 1, 0.25)
    assert measures["left", "absent"] == (0, None, 0, 0, 0, None)
    pairs = [("eye", "right"), ("late", "right"), ("left", "right"), ("right", "left")]
    assert transitions == [("s", "v", *pair, 1) for pair in pairs]


def test_a_pursuit_dwells_in_what_it_follows_and_a_stare_only_while_that_passes():
    following = scored([BALL], [look(1, 5, 350, 50, ((150, 50), (550, 50)))])[0]
    assert following["ball", "v"] == (4, 1, 0, 1, 1, 4)
    assert scored([BALL], [look(1, 5, 350, 50)])[0]["ball", "v"] == pytest.approx((1, 2.5, 1, 0, 1, 1))


@pytest.mark.parametrize("shape", ["rectangle", "ellipse", "polygon"])
@pytest.mark.parametrize("seed", range(3))
def test_geometry_agrees_with_a_plain_reference(shape, seed):
    rng = np.random.default_rng(seed)
    values = rng.uniform(10, 90, (2, 7, 2) if shape == "polygon" else (2, 4))
    field = "points" if shape == "polygon" else "box"
    keys = [{"t": t, field: value.tolist()} for t, value in zip((1, 3), values, strict=True)]
    region = Region(load_settings(areas=[{"name": "a", "shape": shape, "keys": keys}]).areas[0])

    def holds(x, y, t):
        now = values[0] + (values[1] - values[0]) * min(max((t - 1) / 2, 0), 1)
        if shape == "polygon":
            return Outline(now).contains_point((x, y))
        left, top, width, height = now
        if shape == "ellipse":
            return math.hypot((x - left - width / 2) / width, (y - top - height / 2) / height) <= 0.5
        return left <= x < left + width and top <= y < top + height

    points = rng.uniform(0, (120, 120, 4), (1000, 3))
    expected = [holds(*point) for point in points]
    assert region.contains(*points.T).tolist() == expected and 5 < sum(expected) < 900


@pytest.mark.parametrize("fault", ["none", "loss", "everything"])
def test_chunking_changes_no_message(fault):
    settings, samples = Settings(areas=(LEFT, RIGHT, BALL)), gaze(1, 250, 6, fault)
    pipeline = joined("a", settings)
    cut = [m for piece in pieces(samples, [1, 7, 40]) for m in pipeline.process([Chunk("a", *piece)])]
    cut, whole = cut + pipeline.finish(), analyse({"a": samples}, settings)
    for kinds in (("area_enter", "area_leave"), ("area_share",)):
        assert of_type(cut, *kinds) == of_type(whole, *kinds) != []
    assert len(of_type(cut, "area_enter")) == len(of_type(cut, "area_leave"))


@pytest.mark.parametrize("fps", [10, None])
def test_the_audiences_share(fps):
    audience = {
        name: stares((1, x, 300), (1, x, 600)) for name, x in zip("abcd", (100, 200, 300, 900), strict=True)
    }
    pipeline = joined(audience, Settings(detector=IVT, areas=(LEFT, RIGHT)), fps)
    messages = pipeline.process([Chunk(name, *own) for name, own in audience.items()]) + pipeline.finish()
    shares = of_type(messages, "area_share")
    if fps:
        assert [s.frame for s in shares] == [f.frame for f in of_type(messages, "frame")]
    assert (shares[5 if fps else 3].viewers, shares[5 if fps else 3].shares) == (
        4,
        {"left": 0.75, "right": 0.25},
    )


def test_a_fixation_is_divided_where_the_stimulus_changes():
    pipeline = Pipeline(Settings(detector=IVT, areas=(LEFT,)), Stimulus())
    starts = [Playback(t, 0, "start", stimulus=name) for t, name in ((0.25, "one"), (1.0, "two"))]
    inputs = [Join("a", SCREEN), *starts, Chunk("a", *stares((2, 100, 100)))]
    leaves = of_type(pipeline.process(inputs) + pipeline.finish(), "area_leave")
    assert [(m.stimulus, round(m.dwell_s, 1)) for m in leaves] == [("one", 0.8), ("two", 1.0)]


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ([{"shape": "star"}], "choose from ellipse, polygon, rectangle"),
        ([{"shape": "polygon"}], "needs points"),
        ([{"box": [0, 0, 0, 5]}], r"areas\[0\].box"),
        ([{"box": [math.nan, 0, 5, 5]}], r"areas\[0\].box"),
        ([{"strat": 1}], "did you mean 'start'"),
        ([{"start": 2, "end": 1}], "end after its start"),
        ([{"box": None, "keys": [{"t": 1, "box": [0, 0, 1, 1]}] * 2}], "in order"),
        ([{}, {"stimulus": "s"}], "named 'a'"),
        ([{"name": str(n)} for n in range(101)], "at most 100"),
    ],
)
def test_wrong_areas_are_refused(changes, complaint):
    with pytest.raises(SettingsError, match=complaint):
        load_settings(areas=[{"name": "a", "shape": "rectangle", "box": [0, 0, 5, 5]} | c for c in changes])


def test_areas_survive_the_settings_file():
    settings = Settings(areas=(LEFT, BALL))
    assert msgspec.convert(tomllib.loads(settings.as_toml().decode()), Settings) == settings


def test_mean_shift_finds_clusters_among_100_000_fixations_in_any_order():
    rng = np.random.default_rng(0)
    centres = np.repeat([(200, 200), (900, 500), (600, 100)], [50_000, 30_000, 500], axis=0)
    places = np.vstack([rng.normal(centres, 20), rng.uniform(0, (1280, 720), (19_500, 2))])
    rows = np.column_stack([places, np.zeros((len(places), 2))])
    found = find_areas("s", rows, 33, False, AutoAreaSettings())
    middles = [(a.box[0] + a.box[2] / 2, a.box[1] + a.box[3] / 2) for a in found]
    assert np.array(middles) == pytest.approx(np.array([(200, 200), (900, 500)]), abs=3)
    assert find_areas("s", rows[::-1], 33, False, AutoAreaSettings()) == found
    assert find_areas("s", rows[:4], 33, False, AutoAreaSettings()) == []


def test_visits_before_a_player_takes_over_are_void(tmp_path):
    pipeline = joined("a", Settings(detector=IVT, areas=(LEFT, RIGHT)))
    results = Results(pipeline)
    before, after = pieces(stares((1, 100, 100), (2, 900, 100)), [375])
    start = Playback(2.0, 0, "start")
    results.add(pipeline.process([Chunk("a", *before), start, Chunk("a", *after)]) + pipeline.finish())
    results.write(tmp_path, "csv")
    assert [round(float(row["dwell_s"]), 1) for row in table(tmp_path, "areas")] == [0, 1]
