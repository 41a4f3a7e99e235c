"""`gecko validate` gives the verdict of kubectl and the API server, on YAML as people mistype it."""

import copy
import json

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gecko_core.api.manifests import load_manifests
from gecko_core.errors import InvalidInputError
from tests.harness.builders import camera, model, query, secret

TRIANGLE = {"name": "a", "points": [[0, 0], [0.5, 0.5], [1, 0.5]]}
SINKS = [
    {"name": "a", "webhook": {"url": "http://a.example/"}, "tls": {"insecureSkipVerify": True}},
    {"name": "b", "mqtt": {"url": "mqtt://a.example", "topicPrefix": "a"}},
]
BODIES = [
    camera(
        "a",
        labels={"area": "a"},
        zones=[TRIANGLE],
        lines=[{"name": "a", "points": [[0, 1], [0.5, 1]]}],
        clips={"url": "rtsp://a.example/", "beforeSeconds": 1},
        nodeSelector={"site": "a"},
    ),
    query(
        "a",
        select={"area": "a"},
        rule={"type": "CountBelow", "count": 1, "seconds": 60},
        schedule={"windows": [{"days": ["Mon"], "start": "22:00", "end": "06:00"}]},
        suspend=False,
        priority=5,
        sinks=SINKS,
    ),
    model("a", classes=["cone"], memoryMib=100),
    secret("a", username="a", other="b") | {"data": {"binary": "/w=="}},
]
for each in BODIES:
    each["metadata"]["annotations"] = {"note": "a"}

WORDS = [
    "yes", "No", "ON", "off", "y", "N", "true", "False", "tRue", "null", "~", "", "''",
    "0", "1", "60", "-1", "0.5", "1.0", "1.", ".5", "1e1", "1E+1", "010", "08", "0x10", "0o7", "0b1",
    "1_0", "22:00", "6:00", "2026-01-31", ".inf", ".nan", "1e400", "9" * 20, "0.0001", "1,5",
    "[]", "{}", "[a]", "{a: b}", "!!str 1", "a #b", "a?b", "=", "YQ==", "YQ",
    "Terminal 1", "entrée", "a.b_c-D", "-a", "a-", "a/b", "a.b/c", "A/b", "/a", "a" * 63, "a" * 64,
]  # fmt: skip
words = st.sampled_from(WORDS) | st.text("019aeExXyn._-+", min_size=1, max_size=4)
urls = st.tuples(
    st.sampled_from(
        ["rtsp://", "http://", "mqtt://", "https://", "s3://", "RTSP://", "udp://", ""]
    ),
    st.sampled_from(["a.example", "a.example", "10.0.0.1", "", "a b"]),
    st.sampled_from(["", "", ":554", ":0", ":65535", ":65536", ":99999", ":x"]),
    st.sampled_from(["", "/", "/a?b=c"]),
).map("".join)


def paths(value, path=()):
    children = enumerate(value) if isinstance(value, list) else ()
    for key, child in value.items() if isinstance(value, dict) else children:
        yield (*path, key)
        yield from paths(child, (*path, key))


FIELDS = [
    (body, path)
    for body in BODIES
    for path in paths(body)
    if path not in (("apiVersion",), ("kind",), ("metadata",))
]
LABELS = [(body, path) for body, path in FIELDS if path[0] == "metadata"]
URLS = [(body, path) for body, path in FIELDS if path[-1] in ("url", "uri")]


def with_word(body, path, word, as_key=False, flow=False):
    """The manifest's YAML, with one value or key as it was typed."""
    parent = body = copy.deepcopy(body)
    for step in path[:-1]:
        parent = parent[step]
    if as_key and isinstance(parent, dict):
        parent["WORD"] = parent.pop(path[-1])
    else:
        parent[path[-1]] = "WORD"
    body["metadata"]["finalizers"] = ["example.com/CASE"]  # to tell the answers apart
    return yaml.safe_dump(body, default_flow_style=None if flow else False).replace("WORD", word)


@st.composite
def mistyped(draw):
    places, texts = draw(st.sampled_from([(FIELDS, words), (LABELS, words), (URLS, urls)]))
    word = draw(st.sampled_from(["{}", "{}", '"{}"'])).format(draw(texts))
    as_key = places is LABELS and draw(st.booleans())
    return with_word(*draw(st.sampled_from(places)), word, as_key, draw(st.booleans()))


def stored_by_cluster(site, folder):
    """By file. One call takes them all, as kubectl goes on after one that is refused."""
    output = site.kubectl(
        "create", "--dry-run=server", "-o", r'jsonpath={@}{"\n"}', "-f", folder, check=False
    )
    stored = map(json.loads, output.splitlines())
    return {each["metadata"]["finalizers"][0].partition("/")[2]: each for each in stored}


def disagreement(file, stored):
    try:
        manifests = load_manifests([file], for_cluster=True)
        refusal = "; ".join(manifests.refusals)
    except InvalidInputError as error:
        refusal = str(error)
    if refusal or not stored:
        return None if refusal and not stored else refusal or "only the cluster refuses it"
    for read in (manifests.cameras | manifests.queries | manifests.models).values():
        ours = read.spec.to_json(), read.metadata.labels
        if ours != (theirs := (stored["spec"], stored["metadata"].get("labels", {}))):
            return f"read as {ours}, but stored as {theirs}"
    return None


def test_validate_takes_what_the_cluster_takes_and_reads_it_alike(installed, tmp_path):
    texts = [with_word(body, path, "") for body, path in FIELDS]
    texts += [with_word(BODIES[0], ("metadata", "labels", "area"), word) for word in WORDS]
    texts += [with_word(BODIES[1], ("spec", "rule", "seconds"), word) for word in ('"60"', "010")]

    @settings(max_examples=250)
    @given(mistyped())
    def collect(text):
        texts.append(text)

    collect()
    for number, text in enumerate(texts):
        (tmp_path / f"{number}.yaml").write_text(text.replace("CASE", str(number)))
    stored = stored_by_cluster(installed, tmp_path)
    assert 50 < len(stored) < len(texts) - 50
    found = [
        f"{file}: {problem}"
        for file in tmp_path.iterdir()
        if (problem := disagreement(file, stored.get(file.stem)))
    ]
    assert not found, "\n".join(found)
