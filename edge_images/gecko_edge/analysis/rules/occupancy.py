"""What rules share that ask how a zone is filled, and raise nothing for one object's entry."""

from gecko_edge.analysis.rules.base import Rule, SubjectState, View
from gecko_edge.analysis.rules.places import Passage
from gecko_edge.analysis.track import Track


class Occupancy(Rule):
    @property
    def _followed(self) -> dict[str, SubjectState]:
        return self.state.members

    def _follow_all(self, view: View) -> list[Passage]:
        """Every entry and exit since the last view, in order. A lost object leaves only now."""
        passages = [
            passage if track.visible else passage._replace(time_s=view.time_s)
            for track, stay in self._sighted(view)
            for passage in self._passages(view, track, stay)
        ]
        return sorted(passages, key=lambda passage: passage.time_s)

    def _occupants(self, view: View) -> list[Track]:
        stays = self._followed
        return [
            track
            for track in view.tracks
            if track.id in stays and stays[track.id].since_s is not None
        ]
