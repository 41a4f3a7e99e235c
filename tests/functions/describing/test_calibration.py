import numpy as np
import pytest

from gecko_core.vision.descriptions import Description
from gecko_functions.describing.calibration import MAX_QUESTIONS, Proposals
from gecko_functions.describing.opinions import REJECTS, opinions
from tests.harness.builders import detections, thing

TRUE_X, FALSE_X = 0.2, 0.8


def proposals_of(true_score, false_score, frames=20):
    """A minute apart, so that no two boxes are one object."""
    rows = np.linspace(0.3, 0.9, 3)
    return Proposals(
        [
            detections(
                thing(TRUE_X, rows[n % 3], score=true_score * (1 - n / 1000)),
                thing(FALSE_X, rows[n % 3], score=false_score * (1 - n / 1000)),
            )
            for n in range(frames)
        ],
        range(0, 60 * frames, 60),
    )


def is_true(proposals, indices):
    return proposals.found.boxes[indices, 0] < 0.5


def truthful(proposals):
    return np.where(is_true(proposals, proposals.questions), 3, -3)


@pytest.mark.parametrize("level", [0.04, 0.2, 0.9])
@pytest.mark.parametrize("frames", [20, 200])
def test_the_threshold_follows_the_verifier_at_any_level_of_scores(level, frames):
    proposals = proposals_of(level, 0.6 * level, frames)
    judgement = proposals.judge(truthful(proposals))
    assert len(proposals.questions) <= MAX_QUESTIONS
    assert judgement.verdict == "Found" and is_true(proposals, judgement.accepted).all()
    assert len(judgement.accepted) >= 0.98 * frames


@pytest.mark.parametrize(
    ("answers", "verdict"), [((-3,), "NothingFound"), ((3, -3), "Unsure"), ((3,), "Found")]
)
def test_the_verdict_rests_on_the_best_proposals(answers, verdict):
    proposals = proposals_of(0.5, 0.01)
    judgement = proposals.judge(np.resize(answers, len(proposals.questions)))
    assert (judgement.verdict, bool(len(judgement.accepted))) == (verdict, verdict == "Found")


def test_a_doubt_keeps_a_box_of_a_class_that_is_found_but_finds_no_class():
    proposals = proposals_of(0.5, 0.01)
    assert len(proposals.judge([3] * 16 + [-1] * 4).accepted) == 20
    assert proposals.judge([-1] * 20).verdict == "NothingFound"


def test_a_few_objects_or_none_are_not_learned_from():
    few, none = proposals_of(0.5, 0.01, 3), Proposals([detections()] * 3, range(3))
    assert "too few" in few.judge(truthful(few)).message
    assert none.judge([]).verdict == "NothingFound"


def test_an_object_is_judged_on_its_whole_track():
    scores = [0.2 if n == 5 else 0.5 for n in range(20)]
    frames = [detections(thing(0.2 + n / 100, score=each)) for n, each in enumerate(scores)]
    answers = [3] * 19 + [-3]
    near, apart = (Proposals(frames, np.arange(20) * gap_s) for gap_s in (1, 60))
    assert (len(near.judge(answers).accepted), len(apart.judge(answers).accepted)) == (20, 19)


def test_words_for_what_it_is_not_get_no_leeway():
    def fits(crops, phrases):
        return np.array([[{"van": 5, "car": 6}.get(each, 0.0) for each in phrases]], float)

    plain, strict = map(Description.parse, ("A van", "van, not a  Car; nor the bus."))
    assert (plain, strict) == (("van", ()), ("van", ("car", "bus")))
    assert opinions(fits, [None], plain)[0] > 0 > REJECTS > opinions(fits, [None], strict)[0]
