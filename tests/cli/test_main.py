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
