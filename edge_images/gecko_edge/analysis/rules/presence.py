"""Rules about one object's stay in a zone, or in the whole picture."""

from collections.abc import Iterable, Iterator

from gecko_core.protocol.events import Transition
from gecko_edge.analysis.rules.base import Finding, Rule, SubjectState, View
from gecko_edge.analysis.track import Track


class Stay(Rule):
    def _findings(self, view: View) -> Iterator[Finding]:
        for track, memo in self._sighted(view):
            for passage in self._passages(view, track, memo):
                if passage.inward:
                    yield from self._on_arrival(view, track, memo)
                else:
                    # The whole stay may lie between two frames.
                    yield from self._on_stay(view, track, memo, passage.time_s)
                    yield from self._on_departure(view, track, memo, passage.time_s)
            if memo.since_s is not None and not view.has_ended(track):
                yield from self._on_stay(view, track, memo, track.seen_s)

    def _on_arrival(self, view: View, track: Track, memo: SubjectState) -> Iterable[Finding]:
        return ()

    def _on_stay(
        self, view: View, track: Track, memo: SubjectState, until_s: float
    ) -> Iterable[Finding]:
        return ()

    def _on_departure(
        self, view: View, track: Track, memo: SubjectState, until_s: float
    ) -> Iterable[Finding]:
        return ()


def _finding(
    transition: Transition,
    track: Track,
    memo: SubjectState,
    until_s: float | None = None,
    **details: object,
) -> Finding:
    if until_s is not None and memo.since_s is not None:
        details["duration_seconds"] = round(until_s - memo.since_s, 2)
    return Finding(transition, track.id, memo.occurrence, track, details)


class Present(Stay):
    """An object that is still there when the schedule opens or the cooldown ends alerts then."""

    def _on_arrival(self, view: View, track: Track, memo: SubjectState) -> Iterator[Finding]:
        if not memo.alerted and self._claim_alert(view):
            memo.alerted = True
            yield _finding("appeared", track, memo)

    def _on_stay(
        self, view: View, track: Track, memo: SubjectState, until_s: float
    ) -> Iterable[Finding]:
        return self._on_arrival(view, track, memo) if until_s == view.time_s else ()

    def _on_departure(
        self, view: View, track: Track, memo: SubjectState, until_s: float
    ) -> Iterator[Finding]:
        if memo.alerted:
            yield _finding("disappeared", track, memo, until_s)

    def close(self, view: View) -> list[Finding]:
        return [
            _finding("disappeared", track, memo, track.seen_s, reason="FootageEnded")
            for track in view.tracks
            if (memo := self.state.memos.get(track.id)) and memo.alerted
        ]


class Enters(Stay):
    def _on_arrival(self, view: View, track: Track, memo: SubjectState) -> Iterator[Finding]:
        if self._claim_alert(view):
            yield _finding("entered", track, memo)


class Leaves(Stay):
    def _on_departure(
        self, view: View, track: Track, memo: SubjectState, until_s: float
    ) -> Iterator[Finding]:
        if self._claim_alert(view):
            yield _finding("left", track, memo, until_s)


class Dwells(Stay):
    def _on_stay(
        self, view: View, track: Track, memo: SubjectState, until_s: float
    ) -> Iterator[Finding]:
        assert memo.since_s is not None
        if (
            not memo.alerted
            and self._has_lasted(until_s, memo.since_s, self.spec.seconds or 0)
            and self._claim_alert(view)
        ):
            memo.alerted = True
            yield _finding("dwelled", track, memo, until_s)
