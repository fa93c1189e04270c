"""Settings for encrypted MindRecord files. They hold for the files that are opened or begun afterwards."""

from __future__ import annotations

from sorus._compat.missing import missing_names
from sorus._errors import describe, error
from sorus.mindrecord._encryption import BUILT_IN, Method, settings


def _method(value: Method, name: str) -> Method:
    if not callable(value) and value != BUILT_IN:
        raise error(ValueError, f"the '{name}' must be '{BUILT_IN}' or a function, but got {describe(value)}.")
    return value


def set_enc_key(enc_key: str | None) -> None:
    """Encrypts and decrypts files with a key of 16, 24 or 32 bytes. None turns that off."""
    if enc_key is not None and not isinstance(enc_key, str):
        raise error(ValueError, f"the 'enc_key' must be a str or None, but got a {type(enc_key).__name__}.")
    if enc_key is not None and (size := len(enc_key.encode())) not in (16, 24, 32):
        raise error(ValueError, f"the 'enc_key' must have 16, 24 or 32 bytes, but it has {size}.")
    settings.key = enc_key


def set_enc_mode(enc_mode: Method = "AES-GCM") -> None:
    """Chooses "AES-GCM", or a function of (the plain file, its size, the file to write, the key)."""
    settings.encrypts = _method(enc_mode, "enc_mode")


def set_dec_mode(dec_mode: Method | None = "AES-GCM") -> None:
    """Chooses "AES-GCM", or a function of (the encrypted file, a size, the file to write, the key).

    The size counts 11 bytes that follow what the encrypting function wrote: four zeros, and "UDF-ENC".
    """
    settings.decrypts = None if dec_mode is None else _method(dec_mode, "dec_mode")


__all__ = ["set_dec_mode", "set_enc_key", "set_enc_mode"]
__getattr__ = missing_names(__name__)
