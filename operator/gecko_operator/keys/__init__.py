"""The certificate, keys and tokens that the operator makes and renews."""
