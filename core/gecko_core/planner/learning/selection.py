"""Passes pods' requests for a model to the `select` function, and notes its answers (§III-B, §III-D).

In the next round the selected model is the stream's desired one, and `switching` puts it in place.
"""

from collections.abc import Iterator

from gecko_core.api.binding import Selected
from gecko_core.planner.builder import PlanBuilder, PlannedStream
from gecko_core.protocol.calls import Selection, SelectRequest
from gecko_core.protocol.sync import SelectionTrigger


def select(builder: PlanBuilder) -> Iterator[SelectRequest]:
    held, builder.memory.triggers = builder.memory.triggers, {}
    running = sorted(builder.running_models())
    for stream in builder.streams.values():
        report = builder.learning_report(stream)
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
        builder.memory.triggers[stream.key] = ask
        assert stream.owner
        request = SelectRequest(
            id=ask.id,
            binding=stream.key,
            scope=builder.scope(stream),
            features=ask.features,
            candidates=stream.desired.candidates,
            generic=stream.desired.candidates[0],
            running=(stream.owner.model, *running),
            target_accuracy=stream.target_accuracy,
        )
        answer = builder.answer(request.subject)
        if isinstance(answer.value, Selection) and answer.value.id == ask.id:
            _adopt(builder, stream, ask, answer.value)
        else:
            stream.learning_fault = answer.fault
            yield request


def _adopt(
    builder: PlanBuilder, stream: PlannedStream, ask: SelectionTrigger, selection: Selection
) -> None:
    desired = stream.desired
    if desired.descriptions and selection.model == desired.candidates[0] != desired.model:
        # The generic model knows no described class, so an unknown scene keeps the student that it has.
        selection = selection.model_copy(update={"model": desired.model, "basis": "Shared"})
    f1 = selection.f1.get(selection.model)
    stream.selected = Selected(
        id=selection.id,
        model=selection.model,
        basis=selection.basis,
        f1=None if f1 is None else round(f1, 3),
        target_accuracy=stream.target_accuracy,
    )
    expected = "" if f1 is None else f", with an expected F1 of {f1:.2f}"
    choice = f"{selection.model} is selected by {selection.basis}{expected}"
    if ask.cause == "Drift":
        builder.notify_stream(
            stream, "Drift", f"the scene has changed by {ask.distance:.2f}; {choice}"
        )
    elif stream.owner and selection.model != stream.owner.model:
        builder.notify_stream(stream, "Selected", choice)
