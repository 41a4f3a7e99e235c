"""What every rule promises on made-up paths, however they are sampled."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from gecko_edge.analysis.analyser import Analyser, Observation
from tests.harness.builders import assigned, camera, detections, query

# Objects turn at odd tenths of the picture, and no edge lies near those.
ZONES = {
    "band": [(0, 0.58), (1, 0.58), (1, 0.62), (0, 0.62)],
    "fork": [(0.2, 0.4), (0.4, 0.4), (0.4, 0.6), (0.6, 0.6), (0.6, 0.4), (0.8, 0.4), (0.8, 0.8), (0.2, 0.8)],
}  # fmt: skip
LINES = {
    "gate": [(0.6, 0.8), (0.6, 0.4)],
    "kerb": [(0, 0.985), (1, 0.985)],
    "side": [(0.02, 0), (0.02, 1)],
}
RULES = {
    **{
        f"{kind.lower()}-{zone}": {"type": kind, "zone": zone}
        for zone in ZONES
        for kind in ("Enters", "Leaves")
    },
    **{line: {"type": "Crosses", "line": line} for line in LINES},
    "dwell": {"type": "Dwells", "zone": "fork", "seconds": 1.4},
    "count": {"type": "CountAbove", "zone": "fork", "count": 0, "seconds": 0},
    "present": {"type": "Present"},
}
CLASSES = "person", "car", "dog"
WIDTH, HEIGHT = 0.16, 0.24
BLANK = np.zeros((9, 16, 3), np.uint8)
STEPS = (0.2, 0), (-0.2, 0), (0, 0.2), (0, -0.2), (0, 0)
few = settings(max_examples=12, phases=[Phase.explicit, Phase.generate])


@st.composite
def paths(draw):
    """Where a foot is at each whole second. It may come in, or go out, at the left or the bottom."""
    points = [(draw(st.sampled_from([0.1, 0.3, 0.5, 0.7])), draw(st.sampled_from([0.5, 0.7, 0.9])))]
    for dx, dy in draw(st.lists(st.sampled_from(STEPS), min_size=2, max_size=4)):
        for _ in range(2):
            x, y = round(points[-1][0] + dx, 1), round(points[-1][1] + dy, 1)
            points.append((x, y) if 0 < x < 1 and 0.2 < y < 1 else points[-1])
    for _ in range(2):
        points.reverse()
        x, y = points[-1]
        if x == 0.1 and draw(st.booleans()):
            points += [(0.3, y), (0.1, y), (-0.1, y), (-0.3, y)]
        elif y == 0.9 and draw(st.booleans()):
            points += [(x, 0.7), (x, 0.9), (x, 1.1), (x, 1.3)]
    return points


scenes = st.lists(paths(), min_size=1, max_size=2)
THROUGH = [[(0.5, y) for y in (0.3, 0.5, 0.7, 0.9, 1.1, 1.3)]]
ACROSS = [[(x, 0.5) for x in (-0.3, -0.1, 0.1, 0.3, 0.5, 0.7, 0.9)]]
ON_THE_EDGES = [[(0.5, 0.7), (0.5, 0.6), *[(0.5, 0.6)] * 4], [(0.7, 0.7), *[(0.8, 0.7)] * 5]]


def without_later_fields(state):
    """A checkpoint as a pod of the first releases hands it on."""
    later = "size", "classified", "absent_s", "exit"
    for track in state["tracks"]:
        for name in later:
            del track[name]
    rules = {
        key: {
            "alerted_s": rule["alerted_s"],
            "memos": {
                id_: memo | {"seen_s": None, "stood": False} for id_, memo in rule["memos"].items()
            },
        }
        for key, rule in state["rules"].items()
    }
    return state | {"aim": {}, "rules": rules}


@dataclass(frozen=True)
class Film:
    step_s: float = 0.25
    mirrored: bool = False
    scale: tuple[float, float] = 1, 1
    """The scene takes up so much of a picture that is larger, and perhaps of another shape."""
    jitter_px: float = 0
    handover_s: float | None = None
    by_earlier_release: bool = False

    def place(self, x, y):
        return (1 - x if self.mirrored else x) * self.scale[0], y * self.scale[1]

    def things(self, scene, time_s, random):
        for label, points in zip(CLASSES, scene, strict=False):
            if time_s <= len(points) - 1:
                x, y = (
                    np.interp(time_s, range(len(points)), each) for each in np.transpose(points)
                )
                if x > 0 and y < 1 + HEIGHT / 4:  # a model needs most of an object
                    corners = self.place(x - WIDTH / 2, y - HEIGHT), self.place(x + WIDTH / 2, y)
                    box = np.sort(corners, axis=0).ravel()
                    box += random.uniform(-1, 1, 4) * self.jitter_px / (1600, 900, 1600, 900)
                    yield box.clip(0, 1), 0.9, label

    def events(self, scene):
        shapes = {
            kind: [{"name": n, "points": [self.place(*p) for p in ps]} for n, ps in each.items()]
            for kind, each in (("zones", ZONES), ("lines", LINES))
        }
        queries = (query(name, CLASSES, rule=rule) for name, rule in RULES.items())
        stream = assigned(camera("gate", **shapes), *queries)
        analyser, random, events = Analyser(stream, "test", 1), np.random.default_rng(0), []
        size, end_s = (
            (round(1600 / self.scale[0]), round(900 / self.scale[1])),
            max(map(len, scene)),
        )
        for time_s in [*np.arange(0, end_s, self.step_s).tolist(), *range(end_s, end_s + 12, 2)]:
            found = detections(*self.things(scene, time_s, random))
            events += analyser.observe(Observation(time_s, found, BLANK, size))
            if time_s == self.handover_s:
                saved = analyser.checkpoint(time_s)
                saved = type(saved).model_validate_json(saved.model_dump_json())
                if self.by_earlier_release:
                    saved = saved.model_copy(update={"state": without_later_fields(saved.state)})
                analyser = Analyser(stream, "test", 2, saved)
        assert not analyser.tracks
        return events

    def stories(self, scene):
        """What each query said of each object, in order."""
        stories = defaultdict(list)
        for event in self.events(scene):
            data = event.data
            rightward = data.direction and (data.direction == "LeftToRight") != self.mirrored
            stories[data.query, data.label].append((event.transition, rightward))
        if len(scene) > 1:  # whether two stays overlap can hang on a moment
            stories.pop(("count", None), None)
        return stories


def test_an_object_that_passes_between_frames_raises_everything():
    stories = Film(step_s=1).stories(THROUGH)
    assert {name for name, _ in stories} == set(RULES) - {"gate", "side", "dwell"}


@few
@given(scenes, st.sampled_from([0.5, 1]))
@example(THROUGH, 1)
@example(ACROSS, 1)
def test_events_do_not_depend_on_the_sampling_rate(scene, step_s):
    assert Film(step_s).stories(scene) == Film().stories(scene)


@few
@given(scenes)
@example(ACROSS)
def test_events_do_not_depend_on_mirroring(scene):
    assert Film(0.5, mirrored=True).stories(scene) == Film(0.5).stories(scene)


@few
@given(scenes, st.sampled_from([(0.5, 0.5), (0.25, 1), (1, 0.5)]))
@example([[(0.7, 0.7), (0.83, 0.7), (0.7, 0.7)]], (0.25, 1))
def test_events_do_not_depend_on_the_scale_or_the_pictures_shape(scene, scale):
    scene = [[(x, min(y, 0.9)) for x, y in points] for points in scene]  # its bottom edge moves
    assert Film(0.5, scale=scale).stories(scene) == Film(0.5).stories(scene)


@few
@given(scenes)
@example([[(0.5, 0.5), *[(0.601, 0.5)] * 8, (0.7, 0.5)], [(0.7, 0.7), *[(0.799, 0.7)] * 8]])
def test_events_do_not_depend_on_jitter(scene):
    assert Film(0.5, jitter_px=4).stories(scene) == Film(0.5).stories(scene)


def test_jitter_on_a_zones_edge_ends_no_stay_in_any_rule():
    events = Film(jitter_px=4).events(ON_THE_EDGES[1:])
    assert [(e.data.query, e.transition) for e in events if e.time.timestamp() <= 5] == [
        ("enters-fork", "entered"),
        ("count", "count.above"),
        ("present", "appeared"),
        ("dwell", "dwelled"),
    ]


@few
@given(scenes, st.integers(0, 12))
@example(THROUGH, 3)
@example(ACROSS, 2)
def test_events_do_not_depend_on_a_handover_at_any_frame(scene, frame):
    film = Film(step_s=1)
    undisturbed, moved = (
        [(e.type, e.time, e.data.model_copy(update={"track": None})) for e in each.events(scene)]
        for each in (film, replace(film, handover_s=frame))
    )
    assert moved == undisturbed


@pytest.mark.parametrize("handover_s", [1, 1.5, 2.25, 3])
def test_a_checkpoint_of_an_earlier_release_repeats_nothing(handover_s):
    film = Film(handover_s=handover_s, by_earlier_release=True)
    assert film.stories(THROUGH) == Film().stories(THROUGH)


@few
@given(st.lists(paths(), min_size=1, max_size=3), st.sampled_from([0.5, 1]))
@example(ON_THE_EDGES, 0.25)
@example(THROUGH, 1)
def test_entries_and_exits_alternate_and_the_count_is_their_difference(scene, step_s):
    moves, by_frame = defaultdict(list), defaultdict(Counter)
    for event in Film(step_s, jitter_px=4).events(scene):
        data = event.data
        if event.transition in ("entered", "left"):
            moves[data.zone, data.track].append((event.time, event.transition == "left"))
        if data.zone == "fork":
            by_frame[event.time][event.transition] += 1
    for own in moves.values():
        entries, exits = ([time for time, left in own if left == each] for each in (False, True))
        in_turn = [time for pair in zip(entries, exits, strict=True) for time in pair]
        assert in_turn == sorted(in_turn)
    inside = episodes = 0
    for frame in by_frame.values():
        inside += frame["entered"] - frame["left"]
        episodes += frame["count.above"] - frame["count.cleared"]
        assert episodes == min(inside, 1)
