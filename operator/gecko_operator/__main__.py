"""The operator's entry point: `python -m gecko_operator SETTINGS.yaml`."""

import asyncio
import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import kopf

from gecko_core.errors import InvalidInputError
from gecko_core.kube import Kube
from gecko_core.manifests import read_yaml, validate
from gecko_operator.handlers import kopf_settings, watches
from gecko_operator.loop import Reconciler
from gecko_operator.settings import Settings


async def operate(settings: Settings) -> None:
    """Ends when kopf is told to stop, or when either half fails."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(16))
    reconciler = Reconciler(settings, Kube())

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
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("httpx").setLevel(logging.WARNING)  # it would log every URL
    logging.getLogger("kopf").setLevel(logging.WARNING)  # it would log each event that it handles
    try:
        settings = validate(Settings, read_yaml(Path(sys.argv[1]))[0], "settings")
    except InvalidInputError as error:
        sys.exit(str(error))
    asyncio.run(operate(settings))


if __name__ == "__main__":
    main()
