"""Names the optional part of Gecko, or extra, that a command needs and that is not installed."""

import sys
from importlib.util import find_spec

from gecko_core.errors import GeckoError

MODULES = {
    "edge": ("onnxruntime", "av", "cv2", "google", "onnx", "pynvml", "lap"),
    "console": (
        "sqlalchemy", "alembic", "boto3", "botocore", "cryptography", "fastapi", "itsdangerous",
        "kubernetes", "paho", "plotly", "psycopg", "starlette", "urllib3", "uvicorn",
        "apprise", "faiss", "PIL", "requests", "threadpoolctl", "tokenizers",
    ),
    "functions": (
        "torch", "huggingface_hub", "onnxscript", "safetensors", "scipy", "timm", "torchvision",
        "transformers", "joblib", "psutil",
    ),
}  # fmt: skip
"""What commands import from each extra. The first module of each tells whether it is installed."""


class NotInstalledError(GeckoError):
    def __init__(self, *extras: str) -> None:
        named = f"extra{'s' * (len(extras) > 1)} {' and '.join(extras)}"
        command = f'{sys.executable} -m pip install ".[{",".join(extras)}]"'
        super().__init__(f"this needs Gecko's {named}; in Gecko's folder, run: {command}")

    @classmethod
    def explaining(cls, error: ModuleNotFoundError) -> "NotInstalledError":
        package = str(error.name).partition(".")[0]
        return cls(next((extra for extra, own in MODULES.items() if package in own), "all"))


def require(*extras: str) -> None:
    """Fails at once, where an import would fail only after minutes of work or name one extra of two."""
    if missing := [extra for extra in extras if not find_spec(MODULES[extra][0])]:
        raise NotInstalledError(*missing)
