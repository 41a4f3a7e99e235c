"""Rules turn tracks into findings. There is one `Rule` for each query on each stream."""

from gecko_core.api.camera import CameraSpec
from gecko_core.protocol.sync import AssignedQuery
from gecko_edge.analysis.rules.base import Rule, RuleState
from gecko_edge.analysis.rules.counting import Counts
from gecko_edge.analysis.rules.crossing import Crosses
from gecko_edge.analysis.rules.presence import Dwells, Enters, Leaves, Present
from gecko_edge.analysis.rules.speeding import Speeds
from gecko_edge.analysis.rules.unattended import Unattended

_RULES: dict[str, type[Rule]] = {
    "Present": Present,
    "Enters": Enters,
    "Leaves": Leaves,
    "Dwells": Dwells,
    "Crosses": Crosses,
    "CountAbove": Counts,
    "CountBelow": Counts,
    "Unattended": Unattended,
    "SpeedAbove": Speeds,
}


def build_rule(query: AssignedQuery, camera: CameraSpec, state: RuleState) -> Rule:
    return _RULES[query.spec.rule.type](query, camera, state)
