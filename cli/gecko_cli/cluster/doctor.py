"""`gecko doctor`'s checks. Each says what it found, or raises what is wrong and how to mend it."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta, timezone

from cryptography import x509

from gecko_cli.cluster.helm_release import HelmRelease
from gecko_core.api import KINDS
from gecko_core.drivers.nodes import node_of
from gecko_core.errors import GeckoError
from gecko_core.kube import Body
from gecko_core.names import DEVICE_CLASS_LABEL, GROUP
from gecko_core.security.tls import TRUSTED

MAX_SKEW_S = 3.0
_LEAST_VALIDITY = timedelta(days=30)


def crds(release: HelmRelease) -> str:
    established = {
        each["metadata"]["name"] for each in release.list("crds") if _is(each, "Established")
    }
    wanted = [f"{kind.plural}.{GROUP}" for kind in KINDS]
    _require_none(
        f"{name} is missing: install the chart" for name in wanted if name not in established
    )
    return f"{len(wanted)} are established"


def parts(release: HelmRelease) -> str:
    names = ["operator", "console", *["seaweedfs"] * bool(release.settings.s3_secret)]
    _require_none(problem for name in names for problem in _unavailable(release, name))
    return f"{', '.join(names)} are ready"


def nodes(release: HelmRelease) -> str:
    settings, usable = release.settings, Counter[str]()
    closed = []
    for name, body in _labelled_nodes(release):
        node = node_of(body, settings.pods.tolerations)
        if name not in settings.device_classes:
            known = ", ".join(settings.device_classes)
            raise GeckoError(
                f"{node.name} has the device class {name!r}, which is not one of {known}"
            )
        if node.closed:
            closed.append(f"{node.name} is {node.closed}")
        else:
            usable[name] += 1
    if not usable:
        advice = f"none is labelled: kubectl label node NODE {DEVICE_CLASS_LABEL}=cpu"
        raise GeckoError("; ".join(closed) or advice)
    return "; ".join([", ".join(f"{count} {name}" for name, count in usable.items()), *closed])


def gpu_runtime(release: HelmRelease) -> str:
    runtimes = {each["metadata"]["name"] for each in release.list("runtimeclasses")}
    needs, problems = set(), []
    for name, body in _labelled_nodes(release):
        if not (device := release.settings.device_classes.get(name)):
            continue
        runtime, resource = device.runtime_class_name, device.gpu_resource
        needs |= {each for each in (runtime, resource) if each}
        if runtime and runtime not in runtimes:
            problems.append(f"class {name} needs the RuntimeClass {runtime}, which is missing")
        if resource and body["status"].get("allocatable", {}).get(resource, "0") == "0":
            problems.append(
                f"{body['metadata']['name']} offers no {resource}: see its device plugin"
            )
    _require_none(iter(dict.fromkeys(problems)))
    return f"found {', '.join(sorted(needs))}" if needs else "no node's class needs one"


def bucket(release: HelmRelease) -> str:
    media = (
        flag.partition("=")[2] for flag in release.console_flags if flag.startswith("--media=")
    )
    flags = [f"--bucket={uri}" for uri in (release.settings.pods.zoo, *media) if uri]
    return _reached(release, *flags) if flags else "none is used"


def functions(release: HelmRelease) -> str:
    if not (learning := release.settings.learning):
        return "learning is off"
    found = []
    for name, endpoint in learning.functions.items():
        if endpoint.knative_service:
            service = release.get("services.serving.knative.dev", name)
            if not _is(service, "Ready"):
                cause = _condition(service, "Ready").get("message", "it has no status")
                raise GeckoError(f"Knative Service {endpoint.knative_service}: {cause}")
            found.append(f"{name} is ready on Knative")
        elif str(endpoint.url).startswith("https://"):
            found.append(_reached(release, f"--url={endpoint.url}"))
        else:
            _require_none(_unavailable(release, name))
            found.append(f"{name} is ready")
    return ", ".join(found)


def clocks(release: HelmRelease) -> str:
    """A kubelet renews its Lease by its own clock, and the API server notes the write by its own."""
    skews_s = {}
    for lease in release.list("leases", "--namespace=kube-node-lease", "--show-managed-fields"):
        noted = max(each["time"] for each in lease["metadata"]["managedFields"])
        ahead = datetime.fromisoformat(lease["spec"]["renewTime"]) - datetime.fromisoformat(noted)
        skews_s[lease["metadata"]["name"]] = ahead.total_seconds() - 0.5  # the note is cut to 1 s
    _require_none(
        f"{node} is {abs(skew_s):.0f} s {'ahead of' if skew_s > 0 else 'behind'} the API server"
        for node, skew_s in skews_s.items()
        if abs(skew_s) > MAX_SKEW_S
    )
    return f"{len(skews_s)} are within {MAX_SKEW_S:.0f} s of the API server's"


def certificate(release: HelmRelease) -> str:
    trusted = release.get("configmap", "tls")["data"][TRUSTED].encode()
    ends = max(each.not_valid_after_utc for each in x509.load_pem_x509_certificates(trusted))
    if ends < datetime.now(timezone.utc) + _LEAST_VALIDITY:
        raise GeckoError(f"it ends on {ends:%Y-%m-%d}, and is not renewed: see the operator's log")
    return f"valid until {ends:%Y-%m-%d}"


CHECKS: dict[str, Callable[[HelmRelease], str]] = {
    "CRDs": crds,
    "Parts": parts,
    "Nodes": nodes,
    "GPU runtime": gpu_runtime,
    "Bucket": bucket,
    "Functions": functions,
    "Clocks": clocks,
    "Certificate": certificate,
}


def _require_none(problems: Iterator[str]) -> None:
    if found := "; ".join(problems):
        raise GeckoError(found)


def _condition(body: Body, kind: str) -> Body:
    conditions = body.get("status", {}).get("conditions", ())
    return next((each for each in conditions if each["type"] == kind), {})


def _is(body: Body, kind: str) -> bool:
    return _condition(body, kind).get("status") == "True"


def _labelled_nodes(release: HelmRelease) -> Iterator[tuple[str, Body]]:
    for body in release.list("nodes", f"--selector={DEVICE_CLASS_LABEL}"):
        yield body["metadata"]["labels"][DEVICE_CLASS_LABEL], body


def _unavailable(release: HelmRelease, part: str) -> Iterator[str]:
    pods = release.list("pods", release.selector(part))
    if not pods:
        yield f"{part} has no pod: kubectl describe -n {release.namespace} replicasets"
    for pod in pods:
        if not _is(pod, "Ready") and "deletionTimestamp" not in pod["metadata"]:
            states = [each["state"] for each in pod["status"].get("containerStatuses", ())]
            waiting = next(
                (each["waiting"]["reason"] for each in states if "waiting" in each), None
            )
            cause = waiting or _condition(pod, "PodScheduled").get("message") or "not ready"
            yield f"pod {pod['metadata']['name']}: {cause}"


def _reached(release: HelmRelease, *flags: str) -> str:
    return ", ".join(release.in_console("reach", *flags).decode().splitlines())
