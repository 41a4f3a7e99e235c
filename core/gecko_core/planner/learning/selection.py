"""Passes pods' requests for a model to the `select` function, and notes its answers (§III-B, §III-D).

`choice` makes a selected model the stream's need in the next round, and `switching` puts it in place.
"""

from collections.abc import Iterator

from gecko_core.api.binding import Selected
from gecko_core.planner.builder import Draft, StreamDraft
from gecko_core.protocol.calls import Selection, SelectRequest
from gecko_core.protocol.sync import Ask


def select(draft: Draft) -> Iterator[SelectRequest]:
    held, draft.memory.asks = draft.memory.asks, {}
    running = sorted(draft.running_models())
    for stream in draft.streams.values():
        report = draft.learning_report(stream)
        if (
            not report
            or not (ask := report.ask)
            or (stream.selected and stream.selected.id == ask.id)
        ):
            continue
        if (earlier := held.get(stream.key)) and earlier.id == ask.id:
            ask = earlier
        if not ask.features:
            continue
        draft.memory.asks[stream.key] = ask
        assert stream.owner
        request = SelectRequest(
            id=ask.id,
            binding=stream.key,
            realm=draft.realm(stream),
            features=ask.features,
            candidates=stream.need.candidates,
            generic=stream.need.candidates[0],
            running=(stream.owner.model, *running),
        )
        answer = draft.answer(request.subject)
        if isinstance(answer.value, Selection) and answer.value.id == ask.id:
            _adopt(draft, stream, ask, answer.value)
        else:
            stream.hindrance = answer.fault
            yield request


def _adopt(draft: Draft, stream: StreamDraft, ask: Ask, selection: Selection) -> None:
    stream.selected = Selected(id=selection.id, model=selection.model, basis=selection.basis)
    expected = (
        f", with an expected F1 of {selection.f1[selection.model]:.2f}"
        if selection.model in selection.f1
        else ""
    )
    choice = f"{selection.model} is selected by {selection.basis}{expected}"
    if ask.cause == "Drift":
        draft.tell_of_stream(
            stream, "Drift", f"the scene has changed by {ask.distance:.2f}; {choice}"
        )
    elif stream.owner and selection.model != stream.owner.model:
        draft.tell_of_stream(stream, "Selected", choice)
