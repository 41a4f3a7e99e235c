def test_the_shell_completes_commands_and_a_missing_kubeconfig_is_named(gecko):
    assert "_GECKO_COMPLETE" in gecko("completion", "zsh").stdout
    assert (
        gecko(
            _GECKO_COMPLETE="bash_complete", COMP_WORDS="gecko events --fo", COMP_CWORD="2"
        ).stdout
        == "plain,--follow\n"
    )
    assert "kubeconfig" in gecko("status", status=1, KUBECONFIG="/nonexistent").stderr
