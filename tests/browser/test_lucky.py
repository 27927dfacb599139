"""Lucky's state machine and the ways across the floor, without the page."""

import json
from importlib import resources
from itertools import groupby, pairwise
from math import dist
from pathlib import Path

import pytest

STATIC = Path(str(resources.files("heartbeat.web") / "static"))
TRIP = ["fetching", "sniffing", "returning"]
BEAT = (1, {"beat": 1})
# Seconds into Flint's round when the play begins.
WHEREABOUTS = [
    pytest.param(0, id="at-his-desk"),
    pytest.param(35, id="leaves-for-coffee"),
    pytest.param(50, id="at-the-coffee-machine"),
    pytest.param(64, id="walks-back-from-coffee"),
    pytest.param(123, id="leaves-for-the-window"),
    pytest.param(135, id="at-the-window"),
]


@pytest.fixture(scope="module")
def page(chromium):
    def from_disk(route):
        path = route.request.url.removeprefix("http://localhost/")
        if not path:
            return route.fulfill(content_type="text/html", body="")
        folder = Path(__file__).parent if path == "simulation.js" else STATIC
        return route.fulfill(path=folder / path)

    page = chromium.new_page()
    page.route("**", from_disk)
    page.goto("http://localhost/")
    page.evaluate("async () => { window.simulation = await import('./simulation.js') }")
    return page


@pytest.fixture
def play(page):
    def frames(*script, seconds=15, fps=10, clock=0):
        scene = {"script": script, "seconds": seconds, "fps": fps, "clock": clock}
        return json.loads(page.evaluate("scene => simulation.play(scene)", scene))

    return frames


def starts(frames, state):
    spells = groupby(frames, lambda frame: frame["state"])
    return [next(spell)["time"] for name, spell in spells if name == state]


def during(frames, *states):
    return [frame for frame in frames if frame["state"] in states]


def gap_to_flint(frame):
    return dist(*frame["places"][:2])


def test_he_sits_beside_flint_and_follows_him_when_nothing_fires(play):
    frames = play(seconds=180, fps=5)
    assert {frame["state"] for frame in frames} == {"sitting", "following"}
    assert max(map(gap_to_flint, during(frames, "sitting"))) < 17
    assert max(map(gap_to_flint, frames)) < 30


@pytest.mark.parametrize("clock", WHEREABOUTS)
@pytest.mark.parametrize("fps", [1, 7, 144])
def test_a_trip_takes_8_to_12_seconds_and_ends_wherever_flint_now_is(play, fps, clock):
    frames = play(BEAT, fps=fps, clock=clock, seconds=13)
    trip = during(frames, *TRIP)
    assert [state for state, _ in groupby(frame["state"] for frame in trip)] == TRIP
    assert 8 <= len(trip) / fps <= 12
    assert len(during(frames, "sniffing")) == pytest.approx(3 * fps, abs=1)
    assert gap_to_flint(frames[frames.index(trip[-1]) + 1]) < 25  # At heel, if Flint walks on.


def test_he_sniffs_at_the_newspaper_spot_and_has_the_paper_only_afterwards(play):
    frames = play(BEAT, seconds=30)
    assert {tuple(frame["places"][0]) for frame in during(frames, "sniffing")} == {(30, 184)}
    assert not any(frame["paper"] for frame in during(frames, "fetching", "sniffing"))
    assert all(frame["paper"] for frame in during(frames, "returning"))
    assert not frames[-1]["paper"]


@pytest.mark.parametrize("clock", WHEREABOUTS)
@pytest.mark.parametrize("meeting_at", [3, 10, 14])
def test_nobody_jumps_or_goes_through_furniture(page, play, clock, meeting_at):
    meeting = (meeting_at, {"meeting": True}), (meeting_at + 12, {"meeting": False})
    frames = play(BEAT, *meeting, clock=clock, seconds=38, fps=20)
    places = {tuple(place) for frame in frames for place in frame["places"]}
    assert not [
        (x, y)
        for box in page.evaluate("simulation.floor.FURNITURE")
        for x, y in places
        if box["x"] - 4 < x < box["x"] + box["w"] + 4 and box["y"] < y < box["y"] + box["h"]
    ]
    assert max(dist(a["places"][0], b["places"][0]) for a, b in pairwise(frames)) < 12


@pytest.mark.parametrize(
    ("script", "trips"),
    [
        pytest.param([BEAT], [1], id="one-trip-however-long-it-stays-recent"),
        pytest.param([BEAT, (3, {"beat": 2})], [1], id="another-while-fetching"),
        pytest.param([BEAT, (6, {"beat": 2})], [1], id="another-while-sniffing"),
        pytest.param([BEAT, (10, {"beat": 2})], [1], id="another-while-returning"),
        pytest.param([BEAT, (41, {"beat": 2}), (71, {"beat": None})], [1], id="in-the-cooldown"),
        pytest.param([BEAT, (60, {"beat": 2})], [1, 72], id="still-recent-after-the-cooldown"),
        pytest.param([BEAT, (75, {"beat": 2})], [1, 75], id="after-the-cooldown"),
        pytest.param([(0, {"working": True}), BEAT], [], id="flint-works"),
        pytest.param([(0, {"working": True}), BEAT, (9, {"working": False})], [9], id="he-stops"),
        pytest.param([(0, {"meeting": True}), BEAT], [], id="in-a-meeting"),
    ],
)
def test_when_trips_start(play, script, trips):
    assert starts(play(*script, seconds=90, fps=5), "fetching") == pytest.approx(trips, abs=0.21)


@pytest.mark.parametrize(
    "change",
    [pytest.param({"beat": 2}, id="a-heartbeat"), pytest.param({"working": True}, id="work")],
)
def test_a_trip_under_way_is_not_disturbed_by(play, change):
    assert play(BEAT, (3, change)) == play(BEAT)


@pytest.mark.parametrize("called_at", [2, 6, 10], ids=TRIP)
def test_a_meeting_ends_the_trip_and_everyone_gathers(page, play, called_at):
    frames = play(BEAT, (called_at, {"meeting": True}), seconds=25)
    assert during(frames, *TRIP)[-1]["time"] < called_at
    places = [
        [place["x"], place["y"]] for place in page.evaluate("simulation.floor.MEETING_PLACES")
    ]
    assert frames[-1]["places"][1:] == places
    assert frames[-1]["state"] == "sitting"
    assert gap_to_flint(frames[-1]) < 17
