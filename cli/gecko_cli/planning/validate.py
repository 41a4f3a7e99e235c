"""What is wrong with a set of manifests as a whole, by the planner's own reading of them."""

from gecko_cli.local.models import GENERIC_MODEL
from gecko_core.api.base import Key
from gecko_core.api.manifests import Manifests
from gecko_core.drivers.local_state import LocalState
from gecko_core.planner.desired_state import resolve, secret_fault
from gecko_core.planner.reporting import sinks


def check(manifests: Manifests, *, for_cluster: bool) -> tuple[list[str], list[str]]:
    """Errors; and warnings, of things that other manifests or the cluster may yet supply."""
    if manifests.refusals:  # without those documents, the rest would mislead
        return manifests.refusals, manifests.doubts
    if not (manifests.cameras or manifests.queries or manifests.models):
        return ["there is no Camera, VideoQuery or EdgeModel"], []
    state = LocalState(manifests, {}, {})
    if GENERIC_MODEL.name not in manifests.models:
        state.put(GENERIC_MODEL)
    snapshot = state.snapshot()
    known = resolve(snapshot)
    errors: list[str] = []
    warnings = list(manifests.doubts)
    for key, query in snapshot.queries.items():
        if (fault := known.query_faults.get(key)) and fault.reason != "Suspended":
            (warnings if fault.reason == "NoModel" else errors).append(
                f"VideoQuery {key}: {fault.message}"
            )
        if not known.matches[key]:
            warnings.append(f"VideoQuery {key}: cameraSelector matches no Camera here")
        faults = (sinks.secret_of(query, sink, snapshot)[1] for sink in query.spec.sinks)
        warnings += [f"VideoQuery {key}: {fault.message}" for fault in faults if fault]
    errors += [
        f"VideoQuery {query}: camera {camera.name}: {fault.message}"
        for (query, camera), fault in known.camera_faults.items()
    ]
    warnings += [
        f"Camera {key}: {fault.message}"
        for key, camera in snapshot.cameras.items()
        if (fault := secret_fault(camera, snapshot))
    ]
    if for_cluster:
        warnings += [
            f"Secret {key} is used, but lacks the label gecko.video/credentials=true"
            for key in sorted(_used_secrets(manifests) & manifests.unlabelled)
        ]
    return errors, warnings


def _used_secrets(manifests: Manifests) -> set[Key]:
    references = [
        (key, each.spec.credentials_secret_ref) for key, each in manifests.cameras.items()
    ]
    references += [
        (key, sink.secret_ref)
        for key, each in manifests.queries.items()
        for sink in each.spec.sinks
    ]
    return {Key(key.namespace, reference.name) for key, reference in references if reference}
