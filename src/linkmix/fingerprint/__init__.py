"""Digests of what a user's code does, which tell whether stored results are still its results."""

from linkmix.fingerprint.digest import fingerprint, release
from linkmix.fingerprint.modules import installed
from linkmix.fingerprint.parts import changed_parts, fingerprint_parts

__all__ = ["changed_parts", "fingerprint", "fingerprint_parts", "installed", "release"]
