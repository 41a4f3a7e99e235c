"""The model pod's entry point."""

import os
import signal

from gecko_core.exits import exit_without_teardown
from gecko_core.logs import log_as_json
from gecko_core.protocol.pod_settings import SETTINGS_VARIABLE, PodSettings
from gecko_edge.pod.probes import serve_probes
from gecko_edge.pod.process import ModelPod


def main() -> None:
    log_as_json()
    # FFmpeg would go round the egress proxy for hosts in no_proxy. Python's libraries read either spelling.
    if exempt := os.environ.pop("no_proxy", None):
        os.environ["NO_PROXY"] = exempt
    settings = PodSettings.model_validate_json(os.environ[SETTINGS_VARIABLE])
    pod = ModelPod(settings)
    signal.signal(signal.SIGTERM, lambda *_: pod.leave())
    serve_probes(pod, settings.host, settings.port)
    pod.run()


if __name__ == "__main__":
    main()
    exit_without_teardown(0)
