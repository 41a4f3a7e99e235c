from tests.harness import data


def test_the_shell_completes_commands_and_a_missing_kubeconfig_is_named(gecko):
    assert "_GECKO_COMPLETE" in gecko("completion", "zsh").stdout
    assert (
        gecko(
            _GECKO_COMPLETE="bash_complete", COMP_WORDS="gecko events --fo", COMP_CWORD="2"
        ).stdout
        == "plain,--follow\n"
    )
    assert "kubeconfig" in gecko("status", status=1, KUBECONFIG="/nonexistent").stderr


def test_no_command_passes_an_escape_sequence_to_the_terminal(gecko):
    assert "\\u001b]0;a.yaml" in gecko("validate", "-f", "\x1b]0;a.yaml", status=2).stderr


def test_numpy_starts_no_threads_even_where_an_option_imports_it_first(gecko, walk, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import atexit, threadpoolctl\n"
        "blas = lambda: threadpoolctl.ThreadpoolController().select(user_api='blas').info()\n"
        "atexit.register(lambda: print({each['num_threads'] for each in blas()}))"
    )
    options = "--find=person", f"--model={data.model()}", "--family=yolox"
    output = gecko("run", walk, *options, PYTHONPATH=str(tmp_path), OMP_NUM_THREADS="2").stdout
    assert output.splitlines()[-1] == "{1}"
