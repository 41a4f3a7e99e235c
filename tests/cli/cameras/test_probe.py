from tests.harness.servers.cameras import PASSWORDS


def test_probe_describes_a_camera_or_names_the_cause(gecko, cameras, walk):
    url = cameras.play(walk, cameras.url("locked"))
    report = gecko(
        "probe", url, "--username=first", "--seconds=2.5", GECKO_PASSWORD=PASSWORDS["first"]
    ).stdout
    assert "h264, 512x384" in report and "every 1.0 s" in report
    refusal = gecko("probe", url.replace("://", "://first:hunter2@"), status=1).stderr
    cameras.stop_all()
    assert "Unauthorized" in refusal and "hunter2" not in refusal
