"""How the holder of a kubeconfig's client certificate proves that: by signing the console's challenge."""

from typing import Any

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa

# So that the console cannot have the key sign something that means anything elsewhere.
_CONTEXT = b"gecko.video console sign-in\0"


def sign(private_pem: bytes, challenge: str) -> bytes:
    key: Any = serialization.load_pem_private_key(private_pem, None)
    signature: bytes = key.sign(_CONTEXT + challenge.encode(), *_scheme(key.public_key()))
    return signature


def verify(public_key: Any, challenge: str, signature: bytes) -> None:
    """Raises `InvalidSignature`."""
    public_key.verify(signature, _CONTEXT + challenge.encode(), *_scheme(public_key))


def _scheme(key: object) -> tuple[object, ...]:
    if isinstance(key, rsa.RSAPublicKey):
        return padding.PKCS1v15(), hashes.SHA256()
    return (ec.ECDSA(hashes.SHA256()),) if isinstance(key, ec.EllipticCurvePublicKey) else ()
