"""Secret keys, which encrypt and decrypt, and make the public keys that operations run with."""

from __future__ import annotations

import hashlib
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from toruslab import _core
from toruslab.machine.host import MAX_THREADS
from toruslab.parameters import ParameterSet
from toruslab.parameters.sets import RegistrySource
from toruslab.scheme.checks import refuse, require_equal, require_type, whole_numbers
from toruslab.scheme.ciphertexts import Lwe, require_no_carry
from toruslab.scheme.encoding import Encoding, KeyKind, Reals, Ring, Words, key_kind
from toruslab.scheme.noise import require_rare
from toruslab.scheme.public_keys import KeyUser, Maker, Options, PublicKeys, describe, set_of
from toruslab.scheme.ring_ciphertexts import Rlwe
from toruslab.scheme.spaces import KeyName, Space, common_key

_GIVEN_KEYS = ("rotation", "keyswitch")


@dataclass
class Tape:
    """The encryptions of a plug-in's key: counted, and `kept` for a file or `given` by one."""

    kept: list[Words] | None = None
    given: Words | None = None
    words: int = 0


class Keys:
    """The two secret keys of a parameter set. Any number of threads may share them.

    Pass them to an operation, and they make its evaluation keys on first use. They serve every set
    that has the same secret keys, whatever its gadgets, base or methods.

    Without a `seed`, all randomness is the system's. A seed makes keys and encryptions repeatable,
    and is no secret. Loaded or unpickled keys have none. `threads` make keys and share each
    operation.

    Another library's keys can be given: `lwe_secret` and `ring_secret` as signed coefficients, and
    `samples` as the words of the evaluation keys `rotation` and `keyswitch`, by name. With
    `samples`, whatever needs a key that was not given is refused.

    Here is the order of the samples, which saved keys share. The LWE key s has length n, the ring
    key S has rank k and degree N, and level j = 1, 2, ... has the weight w = 2^(-j * log2_base).

    - `rotation`, for `cggi`, has the axes (n, k + 1, levels, k + 1, N). A sample encrypts
      -S_p * s_i * w for polynomial p, and s_i * w for the last. That last one has the levels and
      weights of `rotation_body`, if the set has this section.
    - `keyswitch`, for `multiply`, has the axes (k * N, levels, n + 1). A sample encrypts
      coefficient i of S, times w.

    A bootstrap or a decryption that the model expects to fail more than 2^-20 of the time is
    refused, unless you `allow_failures`.
    """

    params: ParameterSet
    _allow_failures = True
    _options = Options()
    _tape: Tape | None = None
    _given: tuple[str, ...] = ()
    _unknown: tuple[str, ...] = ()
    """The secret keys that the given samples are under, and that were not given with them."""

    def __init__(
        self,
        params: ParameterSet,
        seed: int | None = None,
        *,
        threads: int = 1,
        kernel: str | None = None,
        lwe_secret: ArrayLike | None = None,
        ring_secret: ArrayLike | None = None,
        samples: Mapping[str, ArrayLike] | None = None,
        allow_failures: bool = False,
    ) -> None:
        require_type("params", params, ParameterSet)
        whole_numbers("the seed", seed or 0, 2**64)
        whole_numbers("threads", threads, MAX_THREADS + 1)
        store = _core.KeyStore(seed, kernel=kernel, threads=threads)
        name = hashlib.sha256(_core.fingerprint(store))
        for is_lwe, secret in ((True, lwe_secret), (False, ring_secret)):
            if secret is not None:
                values = whole_numbers("a key coefficient", secret).ravel()
                whole_numbers("the size of a key coefficient", abs(values.astype(object)), 2**63)
                _core.set_secret(store, params.checked(), is_lwe, values.tolist())
                name.update(bytes([is_lwe]) + values.astype(np.int64).tobytes())
        for key, words in (samples or {}).items():
            if key not in _GIVEN_KEYS:
                refuse("unknown_choice", f"samples has {key!r}, but takes only {_GIVEN_KEYS}.")
            _core.set_samples(store, key, _as_words(words).ravel())
        self._start(params, store, name.hexdigest()[:8], None if seed is None else "encryption")
        self._allow_failures, self._options = allow_failures, Options(kernel, threads)
        if samples:
            secrets = {"lwe": lwe_secret, "ring": ring_secret}
            self._given = tuple(samples)
            self._unknown = tuple(key for key, secret in secrets.items() if secret is None)

    def _start(
        self, params: ParameterSet, store: _core.KeyStore, owner: str | None, purpose: str | None
    ) -> None:
        self.params = params
        self._checked = params.checked()
        self._spaces = Space.of(params)
        self._store = store
        self._owner = owner
        self._purpose = purpose
        self._encryptions = itertools.count()
        self._maker = Maker(store)

    @staticmethod
    def _lent(
        params: ParameterSet, store: _core.KeyStore, purpose: str, tape: Tape | None = None
    ) -> Keys:
        """The keys with which a plug-in makes an evaluation key of its own."""
        keys = object.__new__(Keys)
        keys._start(params, store, None, purpose)
        keys._tape = tape or Tape()
        return keys

    def _saved(self) -> _core.SavedSecretKeys:
        if self._owner is None or self._unknown:
            why = "lack a secret" if self._owner else "were lent to a plug-in"
            refuse("cannot_save", f"these keys {why}. `public` gives their evaluation keys.")
        saved = _core.SavedSecretKeys.of(self._checked, self._store)
        describe(saved, self.params, self._owner, self._allow_failures)
        return saved

    @staticmethod
    def _loaded(saved: _core.SavedSecretKeys, registry: RegistrySource, options: Options) -> Keys:
        keys, params = object.__new__(Keys), set_of(saved, registry)
        keys._start(params, saved.store(params.checked(), *options), saved.owner, None)
        keys._allow_failures, keys._options = saved.allow_failures, options
        return keys

    @staticmethod
    def _unpickled(content: bytes, registry: RegistrySource, options: Options) -> Keys:
        saved = _core.from_bytes(content)
        assert isinstance(saved, _core.SavedSecretKeys)
        return Keys._loaded(saved, registry, options)

    def __reduce__(self) -> tuple[Any, ...]:
        return Keys._unpickled, (_core.to_bytes(self._saved()), self.params.registry, self._options)

    def __repr__(self) -> str:
        owner = f" {self._owner}" if self._owner else ""
        return f"<Keys{owner} for {self.params.name}, kernel {self._store.kernel}>"

    @property
    def profile(self) -> _core.KeyProfile:
        """What the noise model may know of these keys."""
        return _core.real_profile(self._store, self._checked)

    def ring(self, key: KeyKind = "ring") -> Ring:
        """The ring of the ciphertexts under one key, as `Ring.of` gives it."""
        return self._space(key).ring

    def secret(self, key: KeyKind) -> NDArray[np.int64]:
        """The coefficients of the key `lwe`, or of `ring` one polynomial after another."""
        self._require_secret(key)
        return _core.secret(self._store, self._checked, key == "lwe")

    def public(self, *operations: KeyUser) -> PublicKeys:
        """Makes what these operations need, for code that is not to use a secret.

        Saving or pickling the result encrypts the same keys again, in coefficient form. From
        then on they are held in both forms, as loaded ones are. Loaded ones also hold the masks
        that the section `seeded` leaves out.
        Keys that would not fit in the free memory raise InputError before any is made.
        """
        recipes = self._recipes_of(*operations)
        public, maker, owner = self._public_with(recipes), self._maker, self._owner
        if owner is None:
            return public
        sets = [operation.params for operation in operations]
        params = sets[0] if len(set(sets)) == 1 else self.params

        def saved() -> _core.SavedPublicKeys:
            samples = maker.saved(params, recipes)
            describe(samples, params, owner, public._allow_failures)
            return samples

        return replace(public, _origin=(params, saved, self._options))

    def encrypt(
        self, values: ArrayLike, encoding: Encoding | None = None, *, stddev: float | None = None
    ) -> Lwe:
        """Encrypts digits below the set's `base` under the LWE key, ready for a `Bootstrap`.

        With an `encoding`, such as a technique's `input`, it encrypts numbers instead, whose digits
        lie along a new last axis. A `stddev`, as a fraction of the modulus, replaces the set's
        errors with Gaussians.
        """
        if encoding is None:
            encoding = Encoding(self.params.integer("base"), key="lwe")
            digits = whole_numbers("a digit", values, encoding.base)
        else:
            require_type("the encoding", encoding, Encoding)
            digits = encoding.split(values)
        words = encoding.encode(self.ring(encoding.key), digits)
        samples = self.encrypt_words(words, encoding.key, stddev=stddev)
        return samples.assume(*encoding._bounds, encoding)

    def encrypt_reals(self, fractions: ArrayLike, *, stddev: float | None = None) -> Lwe:
        """Encrypts fractions of the modulus under the LWE key, ready for a `TorusBootstrap`."""
        return self.encrypt_words(self.ring("lwe").from_real(fractions), stddev=stddev)

    def encrypt_words(
        self, words: ArrayLike, key: KeyKind = "lwe", *, stddev: float | None = None
    ) -> Lwe:
        """Encrypts any elements of the ring, with one LWE ciphertext each."""
        self._require_secret(key)
        space, messages = self._space(key), _as_words(words)
        flat = messages.ravel()
        samples = self._encrypted(
            messages.size * (space.dimension + 1),
            (key, stddev, flat),
            lambda purpose: _core.encrypt_lwe(
                self._store, self._checked, key == "lwe", flat, stddev, purpose
            ),
        )
        shape = (*messages.shape, space.dimension + 1)
        x = Lwe(samples.reshape(shape), space.ring, self._name(key))
        return x._plus_noise(self._fresh_noise(key, stddev))

    def adopt(self, words: ArrayLike, key: KeyKind, encoding: Encoding | None = None) -> Lwe:
        """Takes raw LWE ciphertexts, laid out as `Lwe.words`, on your word that `key` is theirs.

        With an `encoding`, each is taken to hold one of its digits. Their noise is taken to be
        that of a fresh encryption.
        """
        space = self._space(key)
        x = Lwe(_as_words(words), space.ring, self._name(key))
        require_equal("size_mismatch", "the dimension", x.dimension, space.dimension)
        x = x._plus_noise(self._fresh_noise(key, None))
        if encoding is None:
            return x
        require_type("the encoding", encoding, Encoding)
        return x.assume(*encoding._bounds, replace(encoding, key=key))

    def encrypt_polynomial(self, words: ArrayLike, *, stddev: float | None = None) -> Rlwe:
        """Encrypts the polynomial whose coefficients are these `ring.degree` words."""
        self._require_secret("ring")
        message = _as_words(words).ravel()
        polynomials = self._encrypted(
            message.size + self._space("ring").dimension,
            (stddev, message),
            lambda purpose: _core.encrypt_rlwe(
                self._store, self._checked, message, stddev, purpose
            )[1],
        )
        rows = polynomials.reshape(-1, self.params.integer("ring.degree"))
        return Rlwe(rows, self.ring(), self._name("ring"))

    def decrypt(self, x: Lwe, encoding: Encoding | None = None) -> NDArray[Any]:
        """The digits in `x`; or with an `encoding`, the numbers that its last axis spells.

        With a padding bit, a sum is the whole sum, which may be negative or `base` and more.
        Without one, it is taken modulo `base`.
        """
        require_type("a ciphertext", x, Lwe)
        if encoding is None:
            return self._digits(x, _encoding_of(x))
        require_type("the encoding", encoding, Encoding)
        require_equal("size_mismatch", "the last axis", x.shape[-1:], (encoding.digits,))
        require_equal(
            "encoding_mismatch", "the encoding", str(x.encoding or encoding), str(encoding)
        )
        require_no_carry(x, encoding)
        return encoding.join(self._digits(x, encoding))

    def phase(self, x: Lwe | Rlwe) -> Reals:
        """The message plus the error, as fractions of the modulus from -1/2 to 1/2."""
        words = self._phase_words(x)
        return x.ring.to_real(words)

    def errors(self, x: Lwe) -> Reals:
        """How far each phase is from the nearest digit, as a fraction of the modulus."""
        require_type("a ciphertext", x, Lwe)
        encoding, phases = _encoding_of(x), self._phase_words(x)
        nearest = encoding.encode(x.ring, encoding.decode(x.ring, phases))
        return x.ring.to_real(x.ring.add(phases, nearest, -1))

    def _digits(self, x: Lwe, encoding: Encoding) -> NDArray[Any]:
        digits, modulus = encoding.decode(x.ring, self._phase_words(x)), encoding._modulus
        if not self._allow_failures:
            for noise in x._noises():
                require_rare("this decryption", noise.log2_failure(encoding.margin), noise)
        if not (x.encoding and encoding.padding):
            return digits
        if not x.bounds or x.bounds[1] - x.bounds[0] >= modulus:
            refuse(
                "padding_overflow",
                f"a digit may be {x._range}, but {encoding} tells only {modulus} values apart. "
                "Use a larger base; or, if you know its range to be smaller, say so with `assume`.",
            )
        low, high = map(int, x.bounds)
        if first := min(low, max(0, high + 1 - modulus)):
            whole = (digits.astype(object) - first) % modulus + first
            return np.asarray(whole, np.int64 if max(-low, high) < 2**62 else object)
        return digits

    def _phase_words(self, x: Lwe | Rlwe) -> Words:
        require_type("a ciphertext", x, Lwe, Rlwe)
        if isinstance(x, Rlwe):
            require_equal("ring_mismatch", "the ring", x.ring, self.ring())
            common_key(x.key, self._name("ring"))
            self._require_secret("ring")
            parts = [replace(x, words=x.words[:, part :: x.parts]) for part in range(x.parts)]
            phases = [_core.rlwe_phase(self._store, self._checked, part._rows) for part in parts]
            return np.stack(phases, axis=-1).ravel()
        lwe, ring = self._spaces["lwe"], self._spaces["ring"]
        if not x.key and lwe.dimension == ring.dimension and x.mask.any():
            refuse(
                "key_mismatch",
                f"{x!r} may be under {lwe.identity} or {ring.identity}. Make it with `Keys.adopt`.",
            )
        is_lwe = x.key.identity.startswith("lwe") if x.key else x.dimension != ring.dimension
        space = lwe if is_lwe else ring
        require_equal("ring_mismatch", "the ring", x.ring, space.ring)
        require_equal("size_mismatch", "the dimension", x.dimension, space.dimension)
        common_key(x.key, self._name("lwe" if is_lwe else "ring"))
        self._require_secret("lwe" if is_lwe else "ring")
        return _core.lwe_phases(self._store, self._checked, is_lwe, x._rows).reshape(x.shape)

    def _require_secret(self, key: KeyKind) -> None:
        if key_kind(key) in self._unknown:
            refuse("missing_secret", f"these keys were given samples, but no {key}_secret.")

    def _require_given(self, operation: KeyUser) -> None:
        for size in operation._recipes().sizes:
            if size.name in self._given:
                for key in (
                    f"{size.name}.levels",
                    f"{size.name}.log2_base",
                    f"{size.name}.kept_bits",
                    f"{size.name}_body.levels",
                    f"{size.name}_body.log2_base",
                ):
                    sides = operation.params.settings.get(key), self.params.settings.get(key)
                    require_equal("key_mismatch", f"{key} of the given samples", *sides)
            elif self._unknown and size.coefficient_bytes:
                secrets = " and ".join(f"{key}_secret" for key in self._unknown)
                refuse(
                    "missing_evaluation_key",
                    f"{operation!r} needs the key {size.name}, which is not among the samples. "
                    f"It can be made only with {secrets}.",
                )

    def _recipes_of(self, *operations: KeyUser) -> _core.Recipes:
        for operation in operations:
            if not isinstance(operation, KeyUser):
                refuse(
                    "wrong_type", f"an operation is {operation!r:.80}, but must be an Operation."
                )
            if self._given:
                self._require_given(operation)
        return sum((operation._recipes() for operation in operations), _core.Recipes())

    def _public_with(self, recipes: _core.Recipes) -> PublicKeys:
        context = self._maker.context(recipes)
        return PublicKeys(context, self._owner, self._allow_failures, self._store.kernel)

    def _public_for(self, operation: KeyUser) -> PublicKeys:
        return self._maker.kept(operation, lambda: self._public_with(self._recipes_of(operation)))

    def _space(self, key: KeyKind) -> Space:
        return self._spaces[key_kind(key)]

    def _name(self, key: KeyKind) -> KeyName:
        return KeyName(self._spaces[key].identity, self._owner)

    def _fresh_noise(self, key: KeyKind, stddev: float | None) -> _core.Noise:
        if stddev is None:
            stddev = _core.fresh_stddev(self._checked, key == "lwe")
        return _core.Noise(_core.rounded_gaussian_variance(stddev, self.ring(key)._native))

    def _encrypted(
        self, words: int, message: tuple[object, ...], encrypt: Callable[[str | None], Words]
    ) -> Words:
        """The flat words of encrypt(purpose), which names its randomness. None is the system's."""
        purpose = self._purpose and f"{self._purpose} {next(self._encryptions)}"
        if (tape := self._tape) is None:
            return encrypt(purpose).ravel()
        first, tape.words = tape.words, tape.words + words
        if tape.given is not None and tape.words <= tape.given.size:
            return tape.given[first : tape.words]
        # A key may be made twice, and two messages with the same mask would give the secret away.
        parts = [part.tobytes() if isinstance(part, np.ndarray) else part for part in message]
        samples = encrypt(f"{purpose} {hashlib.sha256(repr(parts).encode()).hexdigest()}").ravel()
        if tape.kept is not None:
            tape.kept.append(samples)
        return samples


def _as_words(words: ArrayLike) -> Words:
    return whole_numbers("a word", words, 2**64).astype(np.uint64, copy=False)


def _encoding_of(x: Lwe) -> Encoding:
    if x.encoding is None:
        refuse("encoding_mismatch", f"{x!r} holds no digits. Use `phase`, or give an encoding.")
    return x.encoding
