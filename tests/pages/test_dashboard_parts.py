"""The dashboard's modules, given messages that a short run of the product would not bring."""

import math

import pytest
from product import Running

pytestmark = pytest.mark.chromium

SETUP = """
const { Session } = await import("/pages/session.js");
const { aimOf, chooseLead, sceneOf } = await import("/pages/scene.js");
const session = new Session({ settings: {}, stimulus: { name: "film" }, offer: {}, viewers: [], state: [] });
const view = (viewer, t, position, more) => session.take({
  type: "view", viewer, t, position, stimulus: "film", playing: true, fps: 25,
  size: [100, 100], rect: [0, 0, 100, 100], ...more,
});
const look = (viewer, from, to, place) => {
  session.take({ type: "quality", viewer, t: from, state: "tracking" });
  for (let t = from; t <= to; t += 1 / 32) session.take({ type: "gaze", viewer, t, x: place(t), y: 0 });
};
const scene = (isolated = null, time = null) => {
  const choices = { isolated, stimulus: null, trail: null };
  const aim = aimOf(session, choices, chooseLead(session, choices, null));
  return sceneOf(session, choices, aim, time ?? aim.time);
};
const places = ({ looks }) => Object.fromEntries(looks.map(({ viewer, point }) => [viewer.name, point?.x]));
"""


@pytest.fixture(scope="module")
def run(browser):
    with Running("demo", "--wait-for-client") as product:
        page = browser.new_page()
        page.goto(product.url.replace("ws:", "http:").replace("/feed", "/pages/scene.js"))
        yield lambda script: page.evaluate(f"async () => {{ {SETUP} {script} }}")
        page.close()


def test_viewers_who_watch_at_different_times_meet_in_the_same_frame(run):
    early, late = run("""
        view("early", 100, 0); look("early", 100, 110, (t) => t - 100);
        view("late", 107, 0); look("late", 107, 110, (t) => t - 107 + 50);
        return [places(scene(null, 8)), places(scene(null, 2))];""")
    assert early == {"early": 8} and late == {"early": 2, "late": 52}


def test_a_paused_viewer_is_shown_now_and_a_scene_camera_apart(run):
    shared, own, name = run("""
        view("glasses", null, 0, { stimulus: "scene of glasses", playing: false, fps: null });
        look("glasses", 0, 9, () => 70);
        view("anna", 0, 0); view("anna", 4, 4, { playing: false }); look("anna", 0, 9, (t) => t);
        return [places(scene()), places(scene("glasses")), scene("glasses").stimulus];""")
    assert (shared, own, name) == ({"anna": 9}, {"glasses": 70}, "scene of glasses")


def test_a_revision_replaces_its_frame_and_a_reset_voids_it(run):
    assert run("""
        view("anna", 0, 0); look("anna", 0, 3, () => 1);
        for (const [t, gini] of [[1, 0.1], [2, 0.2], [1, 0.3]]) {
          session.take({ type: "frame", stimulus: "film", t, gini });
        }
        const before = [scene().frames.map(({ gini }) => gini), scene(null, 1.02).frame.gini, scene(null, 1.5).frame];
        session.take({ type: "reset", reason: "player", text: "" });
        return [...before, scene().frames];""") == [[0.3, 0.2], 0.3, None, []]


def test_memory_stops_growing_in_a_session_of_hours(run):
    after_one_hour, after_two = run("""
        const held = (value) => value && typeof value === "object"
          ? [...(value instanceof Map ? value.values() : Object.values(value))].reduce((sum, v) => sum + held(v), 1)
          : 0;
        return [0, 3600].map((start) => {
          for (let t = start; t < start + 3600; t++) {
            view("anna", t, t); look("anna", t, t + 0.99, () => 1);
            for (const type of ["fixation", "merged_saccade", "marker", "notice", "clusters"]) {
              session.take({ type, viewer: "anna", id: t, t, onset: t, offset: t + 0.5, stimulus: `trial ${t}` });
            }
            for (let k = 0; k < 10; k++) session.take({ type: "frame", stimulus: "film", t: t + k / 10 });
          }
          return held(session);
        });""")
    assert 10_000 < after_two < 1.1 * after_one_hour


def test_the_ellipse_has_the_frames_area_and_tilt(run):
    x, y, long, short, angle = run("""
        const { LAYERS } = await import("/pages/layers.js");
        let drawn;
        const pen = new OffscreenCanvas(1, 1).getContext("2d");
        pen.ellipse = (...given) => (drawn = given);
        const frame = { x: 30, y: 40, sd_x_px: 5, sd_y_px: 5, covariance_px2: 20, bvcea_px2: 1, accepted: true };
        LAYERS.find(({ name }) => name === "BVCEA ellipse")
          .draw({ pen, scale: 2 }, { frame, settings: { frames: { bvcea_k: 3 } } });
        return drawn.slice(0, 5);""")
    assert (x, y, angle) == (60, 80, pytest.approx(math.pi / 4)) and long > short
    assert math.pi * long * short / 2**2 == pytest.approx(2 * 3 * math.pi * math.sqrt(25 * 25 - 20**2))


def test_the_anglestar_sums_each_measure_by_direction(run):
    assert run("""
        const { sliceTotals } = await import("/pages/anglestar.js");
        const saccades = [-44, 44, 90, 180, -179, -90]
          .map((direction_deg, k) => ({ direction_deg, onset: 1, offset: 1.5, amplitude_deg: k }));
        return ["count", "duration", "length"].map((measure) => sliceTotals(saccades, 4, measure));""") == [
        [2, 1, 2, 1],
        [1, 0.5, 1, 0.5],
        [1, 2, 7, 5],
    ]
