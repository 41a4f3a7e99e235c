import json
import tracemalloc

import pytest

from gecko_core.api.manifests.documents import MAX_DEPTH, MAX_VALUES, read_as_kubectl, read_yaml
from gecko_core.errors import InvalidInputError


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "a.yaml").write_text(text, encoding="utf-8")
        return tmp_path / "a.yaml"

    return write


def chain(first, link, links=30):
    """Anchors of which each is made of the one before."""
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {link.replace('*', f'*a{n}')}\n" for n in range(links)
    )


PAST_A_LIMIT = {
    "aliases": (chain("[x]", "[*, *, *]"), "100,000 values"),
    "merge keys": (chain("{a: b}", "{<<: [*, *, *]}"), "100,000 values"),
    "Lists": (chain("{kind: List}", "{kind: List, items: [*, *, *]}"), "100,000 values"),
    "a long text, repeated": (chain("x" * 10_000, "[*, *]", 12), "32,000,000 characters"),
    "a List in itself": ("&a {apiVersion: v1, kind: List, items: [*a]}", "inside the value"),
    "a merge of itself": ("&a {<<: *a}", "inside the value"),
    "brackets": ("[" * 100_000, "64 levels"),
    "JSON objects": ('{"a": 1}\n' + '{"a":' * 100 + "1" + "}" * 100, "64 levels"),
    "dashes": ("- " * 100_000, "64 levels"),
    "depth by aliases": (chain("[x]", "[*]", MAX_DEPTH), "64 levels"),
}


@pytest.mark.parametrize(("text", "says"), PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_before_it_is_built(file, text, says):
    tracemalloc.start()
    try:
        with pytest.raises(InvalidInputError, match=says):
            read_yaml(file(text))
        assert tracemalloc.get_traced_memory()[1] < 12 * 2**20
    finally:
        tracemalloc.stop()


def test_the_limit_on_values_holds_for_a_file_and_not_for_each_document(file):
    document = f"---\na: &a [{'1,' * 500}]\nb: [{'*a,' * (MAX_VALUES // 900)}]\n"
    assert read_yaml(file(document))
    with pytest.raises(InvalidInputError, match="values"):
        read_yaml(file(document * 2))


def test_nesting_up_to_the_limit_is_read(file):
    text = "[" * MAX_DEPTH + "]" * MAX_DEPTH
    assert read_yaml(file(text)) == [json.loads(text)]


def test_aliases_and_merge_keys_are_written_out(file):
    text = "a: &a {p: 1, q: 1}\nb: &b {p: 2, r: 2}\nc: {<<: [*a, *b], q: 3}\nd: *b"
    doubts = []
    for (document,) in read_yaml(file(text)), read_as_kubectl(file(text), doubts.append):
        assert (document["c"], document["d"]) == ({"p": 1, "q": 3, "r": 2}, {"p": 2, "r": 2})
    assert not doubts


@pytest.mark.parametrize(
    ("text", "here", "by_kubectl", "says"),
    [
        ("a: 010", {"a": 10}, {"a": 8}, "octal"),
        ("on: a", {"on": "a"}, {"true": "a"}, "the key on as true"),
        ("a: 1\n<<: {a: 2}", {"a": 1}, {"a": 2}, "put << first"),
    ],
)
def test_what_kubectl_reads_otherwise_is_pointed_out(file, text, here, by_kubectl, says):
    doubts = []
    assert read_yaml(file(text)) == [here]
    assert read_as_kubectl(file(text), doubts.append) == [by_kubectl]
    assert says in doubts[0]


def test_json_objects_in_a_row_are_documents(file):
    documents = [{"a": "\N{LIZARD}"}, {"b": [1e-07, "yes"]}]
    text = "\n".join(json.dumps(each, indent="\t") for each in documents)
    assert read_yaml(file(text)) == documents


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("password: @hunter2", "line 1: text that starts with @"),
        ("password: *hunter2", "quote text that starts with *"),
        ("password: !hunter2", "quote text that starts with !"),
        ("a:\n\tpassword: hunter2", "line 2: a tab"),
        ("a: b\npassword:\N{NO-BREAK SPACE}hunter2\nc: d", "no-break space"),
        ("a: b\npassword: hunter2\x1b", "line 2: not YAML in UTF-8: control characters"),
        ("password: {{ hunter2 }}", "template"),
        ("<<: hunter2", "<< takes a mapping"),
    ],
)
def test_broken_yaml_is_explained_without_quoting_it(file, text, says):
    with pytest.raises(InvalidInputError) as raised:
        read_yaml(file(text))
    assert says in str(raised.value)
    assert "hunter2" not in str(raised.value)
