"""Handwritten signature verification for tills and kiosks."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from edgesig.errors import EdgesigError, InputError
    from edgesig.formats.read import read_signature
    from edgesig.matching.verifier import Result, Template, Verifier
    from edgesig.signature import Scan, Signature

__version__ = "0.1.0"
__all__ = [
    "EdgesigError",
    "InputError",
    "Result",
    "Scan",
    "Signature",
    "Template",
    "Verifier",
    "read_signature",
]

# Loaded on first use, so that commands which only talk to the daemon start without NumPy.
_HOMES = {
    "EdgesigError": "errors",
    "InputError": "errors",
    "Result": "matching.verifier",
    "Scan": "signature",
    "Signature": "signature",
    "Template": "matching.verifier",
    "Verifier": "matching.verifier",
    "read_signature": "formats.read",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'edgesig' has no attribute {name!r}")
    return getattr(import_module(f"edgesig.{_HOMES[name]}"), name)
