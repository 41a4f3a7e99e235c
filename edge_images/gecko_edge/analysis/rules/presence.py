"""Rules about one object's stay in a zone, or in the whole picture."""

from collections.abc import Iterable, Iterator

from gecko_core.protocol.events import Transition
from gecko_edge.analysis.rules.base import Finding, Rule, SubjectState, View
from gecko_edge.analysis.tracking import Track


class _Stay(Rule):
    def _findings(self, view: View) -> Iterator[Finding]:
        for track, memo in self._sighted(view):
            if self._in_zone(track, was_in=memo.since_s is not None):
                if memo.since_s is None:
                    first_stay_began_at_birth = self.spec.zone is None
                    memo.since_s = track.born_s if first_stay_began_at_birth else view.time_s
                    memo.occurrence += 1
                    yield from self._on_arrival(view, track, memo)
                yield from self._on_stay(view, track, memo, memo.since_s)
            elif memo.since_s is not None:
                yield from self._on_departure(view, track, memo)
                memo.since_s, memo.alerted = None, False
        for track, memo in self._staying(view.ended):
            yield from self._on_departure(view, track, memo)

    def _staying(self, tracks: Iterable[Track]) -> Iterator[tuple[Track, SubjectState]]:
        for track in tracks:
            if (memo := self.state.memos.get(track.id)) and memo.since_s is not None:
                yield track, memo

    def _on_arrival(self, view: View, track: Track, memo: SubjectState) -> Iterable[Finding]:
        return ()

    def _on_stay(
        self, view: View, track: Track, memo: SubjectState, since_s: float
    ) -> Iterable[Finding]:
        return ()

    def _on_departure(self, view: View, track: Track, memo: SubjectState) -> Iterable[Finding]:
        return ()


def _finding(
    transition: Transition, track: Track, memo: SubjectState, **details: object
) -> Finding:
    if transition not in ("appeared", "entered") and memo.since_s is not None:
        details["duration_seconds"] = round(track.seen_s - memo.since_s, 2)
    return Finding(transition, track.id, memo.occurrence, track, details)


class Present(_Stay):
    """An object that is still there when the schedule opens or the cooldown ends alerts then."""

    def _on_stay(
        self, view: View, track: Track, memo: SubjectState, since_s: float
    ) -> Iterator[Finding]:
        if not memo.alerted and self._claim_alert(view):
            memo.alerted = True
            yield _finding("appeared", track, memo)

    def _on_departure(self, view: View, track: Track, memo: SubjectState) -> Iterator[Finding]:
        if memo.alerted:
            yield _finding("disappeared", track, memo)

    def close(self, view: View) -> list[Finding]:
        return [
            _finding("disappeared", track, memo, reason="FootageEnded")
            for track, memo in self._staying(view.tracks)
            if memo.alerted
        ]


class Enters(_Stay):
    def _on_arrival(self, view: View, track: Track, memo: SubjectState) -> Iterator[Finding]:
        if self._claim_alert(view):
            yield _finding("entered", track, memo)


class Leaves(_Stay):
    def _on_departure(self, view: View, track: Track, memo: SubjectState) -> Iterator[Finding]:
        if self._claim_alert(view):
            yield _finding("left", track, memo)


class Dwells(_Stay):
    def _on_stay(
        self, view: View, track: Track, memo: SubjectState, since_s: float
    ) -> Iterator[Finding]:
        if (
            not memo.alerted
            and self._has_lasted(view, since_s, self.spec.seconds or 0)
            and self._claim_alert(view)
        ):
            memo.alerted = True
            yield _finding("dwelled", track, memo)
