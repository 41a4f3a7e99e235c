"""The operator's entry point: `python -m gecko_operator SETTINGS.yaml`."""

import asyncio
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kopf

from gecko_core.api.manifests import read_yaml, validate
from gecko_core.errors import InvalidInputError
from gecko_core.kube import Kube
from gecko_core.logs import log_as_json
from gecko_operator.cluster.handlers import kopf_settings, watches
from gecko_operator.keys.keyring import Keyring
from gecko_operator.loop import Reconciler
from gecko_operator.settings import Settings


async def operate(settings: Settings, private: Path) -> None:
    """Ends when kopf is told to stop, or when either half fails."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(16))
    kube = Kube()
    reconciler = Reconciler(settings, kube, Keyring(settings, kube, private))

    async def watch() -> None:
        await reconciler.listed.wait()  # kopf looks for the CRDs only once
        await kopf.operator(
            registry=watches(reconciler.cache),
            settings=kopf_settings(),
            clusterwide=True,
            standalone=True,
        )

    halves = asyncio.create_task(reconciler.run()), asyncio.create_task(watch())
    done, _ = await asyncio.wait(halves, return_when=asyncio.FIRST_COMPLETED)
    done.pop().result()


def main() -> None:
    log_as_json()
    try:
        settings = validate(Settings, read_yaml(Path(sys.argv[1]))[0], "settings")
    except InvalidInputError as error:
        sys.exit(str(error))
    with tempfile.TemporaryDirectory() as private:
        asyncio.run(operate(settings, Path(private)))


if __name__ == "__main__":
    main()
