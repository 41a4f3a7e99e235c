"""Reads a user out of a client certificate, as the API server does."""

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from cryptography.x509.verification import (
    Criticality,
    ExtensionPolicy,
    PolicyBuilder,
    Store,
    VerificationError,
)

from gecko_console.access import NotSignedInError, Viewer
from gecko_core.security.challenge import verify


def verified_holder(pem: str, authorities: str, challenge: str, signature: bytes) -> Viewer:
    try:
        leaf, *intermediates = x509.load_pem_x509_certificates(pem.encode())
        # Clusters' certificates lack much that the web's must have, such as alternative names.
        verifier = (
            PolicyBuilder()
            .store(Store(x509.load_pem_x509_certificates(authorities.encode())))
            .extension_policies(
                ca_policy=ExtensionPolicy.permit_all().require_present(
                    x509.BasicConstraints, Criticality.AGNOSTIC, None
                ),
                ee_policy=ExtensionPolicy.permit_all().may_be_present(
                    x509.ExtendedKeyUsage, Criticality.AGNOSTIC, _is_for_clients
                ),
            )
            .build_client_verifier()
        )
        verifier.verify(leaf, intermediates)
        verify(leaf.public_key(), challenge, signature)
        user = str(leaf.subject.get_attributes_for_oid(NameOID.COMMON_NAME)[-1].value)
    except (
        ValueError,
        IndexError,
        VerificationError,
        InvalidSignature,
        UnsupportedAlgorithm,
        x509.InvalidVersion,
    ):
        raise NotSignedInError(
            "the certificate is not the cluster's, has expired, or did not sign"
        ) from None
    groups = (
        str(each.value) for each in leaf.subject.get_attributes_for_oid(NameOID.ORGANIZATION_NAME)
    )
    return Viewer(user=user, groups=(*groups, "system:authenticated"))


def _is_for_clients(
    _policy: object, _certificate: object, usage: x509.ExtendedKeyUsage | None
) -> None:
    if usage is not None and ExtendedKeyUsageOID.CLIENT_AUTH not in usage:
        raise ValueError("not a client's certificate")
