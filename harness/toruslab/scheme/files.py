"""Keys and ciphertexts in files. The format is the C++ library's."""

import os
from pathlib import Path

from toruslab import _core
from toruslab.base.errors import BAD_INPUT, InputError, NotEnoughMemoryError
from toruslab.machine.host import MAX_THREADS, Host, free_memory
from toruslab.parameters.sets import RegistrySource
from toruslab.scheme.checks import refuse, require_type, whole_numbers
from toruslab.scheme.ciphertexts import Lwe
from toruslab.scheme.keys import Keys
from toruslab.scheme.public_keys import Options, PublicKeys, require_room
from toruslab.scheme.ring_ciphertexts import Rlwe

Saveable = Keys | PublicKeys | Lwe | Rlwe

_BYTES_OF_AN_ERROR_PART = 512
"""A bound on what Python takes for the record of one ciphertext's error, a source or a weight."""


def save(thing: Saveable, path: str | os.PathLike[str]) -> None:
    """Writes keys or ciphertexts to a file, which it replaces whole or not at all.

    Only you can read a file of `Keys`. It has the secrets, so give a server `keys.public(...)`.
    Missing folders are made, a link is followed, and a read-only file is refused.

    `pickle` uses the same format. It also takes a `Bootstrap`, a `NamedTechnique` and the result of
    `KeySwitch.of`.
    """
    require_type("the thing to save", thing, Keys, PublicKeys, Lwe, Rlwe)
    _core.save(thing._saved(), _checked(path))


def load(path: str | os.PathLike[str], registry: RegistrySource, options: Options) -> Saveable:
    whole_numbers("threads", options.threads, MAX_THREADS + 1, 1)
    path = _checked(path)
    if options.kernel is not None:
        Host().kernel(options.kernel)
    try:
        saved = _core.load(path, free_memory())
    except _core.ParameterError as error:
        raise InputError(str(error)) from error
    try:
        if isinstance(saved, _core.SavedSecretKeys):
            return Keys._loaded(saved, registry, options)
        if isinstance(saved, _core.SavedPublicKeys):
            return PublicKeys._loaded(saved, registry, options)
        parts = [("coefficients", 2 * 8 * saved.size)]
        if isinstance(saved, _core.SavedLwe):
            parts.append(("errors", _BYTES_OF_AN_ERROR_PART * saved.parts_of_errors))
        require_room(parts, f"the ciphertexts of {path}")
        return Lwe._loaded(saved) if isinstance(saved, _core.SavedLwe) else Rlwe._loaded(saved)
    except NotEnoughMemoryError:
        raise
    except BAD_INPUT as error:
        raise InputError(f"{path}: {error}") from error


def _checked(path: str | os.PathLike[str]) -> Path:
    require_type("the path", path, str, os.PathLike)
    if "\0" in str(path):
        refuse("out_of_range", f"the path {path!r} has a null character.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (pathlib's fails on the name ~draft)
