"""Commands in a light installation, where the libraries of some extras cannot be imported."""

from importlib.metadata import packages_distributions

import grimp
import pytest
from packaging.requirements import Requirement

from gecko_cli.extras import MODULES
from tests.project.test_licences import closure


@pytest.fixture
def without(tmp_path):
    def environment(*extras):
        hidden = [name for extra in extras for name in MODULES[extra]]
        (tmp_path / "sitecustomize.py").write_text(
            f"import sys; sys.modules.update(dict.fromkeys({hidden}))"
        )
        return {"PYTHONPATH": str(tmp_path)}

    return environment


def test_a_query_runs_with_the_edge_extra_alone(gecko, walk, without):
    options = "--find=person", "--video=boxes.mp4", "--tracks=tracks.csv"
    assert (
        "person appeared" in gecko("run", walk, *options, **without("console", "functions")).stdout
    )


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("run a.mp4 --find=person", "edge"),
        ("run a.mp4 --find=person --console", "edge,console"),
        ("probe a.mp4", "edge"),
        ("learn a.mp4 --find=person --data-dir=d", "functions"),
        ("events --data-dir=d", "console"),
        ("status", "console"),
    ],
)
def test_a_missing_extra_is_named_in_one_line(gecko, without, command, named):
    (line,) = gecko(*command.split(), status=1, **without(*MODULES)).stderr.splitlines()
    assert line.endswith(f'pip install ".[{named}]"')


def test_each_library_that_a_command_can_import_comes_with_the_extra_that_is_named():
    def modules_of(requirement):
        installed = {each.name for each in closure(Requirement(requirement), {}).values()}
        return {
            name for name, owners in packages_distributions().items() if installed & set(owners)
        }

    own = [
        "gecko_cli",
        "gecko_core",
        "gecko_edge",
        "gecko_console",
        "gecko_functions",
        "gecko_operator",
    ]
    graph = grimp.build_graph(
        *own, include_external_packages=True, exclude_type_checking_imports=True, cache_dir=None
    )
    imported = (
        graph.find_upstream_modules("gecko_cli", as_package=True) & packages_distributions().keys()
    )
    assert "torch" in imported
    assert imported - modules_of("gecko-video") - {*own} - set().union(*MODULES.values()) == set()
    for extra, modules in MODULES.items():
        assert set(modules) <= modules_of(f"gecko-video[{extra}]")
