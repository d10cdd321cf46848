"""The name under which the manual of 0.1.0 imports `linkmix.offline.amalgam.IAMaLGaM`."""

from linkmix.offline.amalgam import IAMaLGaM

__all__ = ["IAMaLGaM"]
