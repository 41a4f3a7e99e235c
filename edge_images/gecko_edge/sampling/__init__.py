"""Which frames are worth decoding and analysing (§III-C)."""
