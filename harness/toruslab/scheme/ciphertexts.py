"""LWE ciphertexts as NumPy arrays, and what needs no key. The phase is body - <mask, key>."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, NDArray

from toruslab import _core
from toruslab._core import Noise
from toruslab.parameters import ParameterSet
from toruslab.scheme.checks import refuse, require_equal, require_type, whole_numbers
from toruslab.scheme.encoding import Encoding, KeyKind, Ring, Words, key_kind
from toruslab.scheme.noise import (
    SHIFT,
    Error,
    Errors,
    error_array,
    load_errors,
    new_errors,
    save_errors,
    weighted_sum,
)
from toruslab.scheme.spaces import KeyName, Space, common_key
from toruslab.scheme.words import freeze_words, load_words, save_words


@dataclass(frozen=True, eq=False, repr=False)
class Lwe:
    """An array of LWE ciphertexts. It indexes, iterates and broadcasts as a NumPy array does.

    `x + y`, `x - y`, `3 * x`, `x + 1` and `weights @ x` act on the messages. `words` has one axis
    more than `shape`, for the mask and then the body. `bounds` are public limits on the digits, by
    which a bootstrap sees that a sum may reach the padding bit. Without an `encoding`, they are
    fractions of the modulus. An `Lwe` is immutable, and holds its own copy of `words`.

    Numbers of several digits add as numbers, and so does a constant, while the last axis stays
    whole. An array that you add must have their full shape, and is added digit by digit. Digits
    that you stack, or flatten and reshape, are separate ones until `assume` gives them an encoding.

    `noise` follows sums, multiples, key switches and bootstraps, with these limits:

    - `Keys.adopt` takes a ciphertext to be fresh. `Lwe(words, ring)` and `Rlwe.extract` start with
      no error, since an `Rlwe` carries none.
    - The outputs of a `NamedTechnique` count as independent of each other and of its inputs. Each
      carries the noise of the noisiest digit for the worst input, which can be several times the
      average.
    - A technique without a model is never refused for its noise.
    - An input with neither an encoding nor bounds, as from `Keys.encrypt_reals`, is trusted to be
      a digit that leaves the padding bit clear.
    """

    words: Words
    ring: Ring
    key: KeyName | None = None
    encoding: Encoding | None = None
    bounds: tuple[float, float] | None = None
    _errors: Errors = field(default_factory=lambda: np.array(Error()), kw_only=True)
    _digits: int = field(default=1, kw_only=True)
    """Above 1, the last axis spells numbers of so many digits."""
    _highest: NDArray[Any] | None = field(default=None, kw_only=True)
    """A bound for each ciphertext, where some are known to be below `bounds`."""

    __array_ufunc__ = None

    def __post_init__(self) -> None:
        freeze_words(self, 1)
        if not isinstance(self._errors, np.ndarray) or self._errors.shape != self.shape:
            object.__setattr__(self, "_errors", np.broadcast_to(self._errors, self.shape))
        if self._digits > 1 and self.shape[-1:] != (self._digits,):
            object.__setattr__(self, "_digits", 1)
        if self._highest is not None and self._highest.shape != self.shape:
            object.__setattr__(self, "_highest", None)

    @staticmethod
    def trivial(params: ParameterSet, words: ArrayLike, key: KeyKind = "ring") -> Lwe:
        """Noiseless ciphertexts of `words` with masks of zeros, in the dimension of `key`."""
        return _noiseless(np.asarray(words, np.uint64), Space.of(params)[key_kind(key)])

    @staticmethod
    def stack(ciphertexts: list[Lwe] | tuple[Lwe, ...]) -> Lwe:
        """The arrays, of one shape, along a new first axis."""
        if not ciphertexts:
            refuse("size_mismatch", "there is no ciphertext to stack.")
        first, key = ciphertexts[0], None
        for other in ciphertexts:
            first._require_like(other)
            require_equal("size_mismatch", "the shape", first.shape, other.shape)
            require_equal("encoding_mismatch", "the encoding", first.encoding, other.encoding)
            key = common_key(key, other.key)
        ends = [end for x in ciphertexts for end in x.bounds or ()]
        bounds = (min(ends), max(ends)) if len(ends) == 2 * len(ciphertexts) else None
        words = np.stack([x.words for x in ciphertexts])
        errors = np.stack([x._errors for x in ciphertexts])
        digits = min(x._digits for x in ciphertexts)
        known = [x._highest for x in ciphertexts if x._highest is not None]
        return replace(
            first,
            words=words,
            key=key,
            bounds=bounds,
            _errors=errors,
            _digits=digits,
            _highest=np.stack(known) if len(known) == len(ciphertexts) else None,
        )

    def __repr__(self) -> str:
        digits = f", {self.encoding}" if self.encoding else ""
        key = f"under {self.key}" if self.key else f"of dimension {self.dimension}"
        return f"<Lwe: shape {self.shape}{digits}, {key}, over {self.ring}>"

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the array of ciphertexts; () for a single one."""
        return self.words.shape[:-1]

    @property
    def dimension(self) -> int:
        """The length of a mask."""
        return int(self.words.shape[-1]) - 1

    @property
    def mask(self) -> Words:
        """All of `words` but the bodies."""
        return self.words[..., :-1]

    @property
    def body(self) -> Words:
        """The last word of each ciphertext."""
        return self.words[..., -1]

    @property
    def noise(self) -> Noise:
        """The model's error of the noisiest ciphertext, for the average key."""
        return max(self._noises(), key=lambda noise: noise.mean_square, default=Noise())

    def reshape(self, *shape: int) -> Self:
        """The same ciphertexts in another `shape`."""
        words = self.words.reshape(*shape, self.dimension + 1)
        errors = self._errors.reshape(words.shape[:-1])
        highest = None if self._highest is None else self._highest.reshape(errors.shape)
        return replace(self, words=words, _errors=errors, _highest=highest)

    def with_mask(self, mask: ArrayLike) -> Self:
        """The same bodies with other masks."""
        words = self.words.copy()
        words[..., :-1] = mask
        return replace(self, words=words)

    def shifted(self, fractions: ArrayLike) -> Self:
        """These ciphertexts with `fractions` of the modulus added to their phases."""
        return self + _noiseless(self.ring.from_real(fractions), self)

    def assume(self, low: float, high: float, encoding: Encoding | None = None) -> Self:
        """The same ciphertexts, on your word that they hold digits from `low` to `high`.

        Where there is no encoding, those are fractions of the modulus. With an `encoding` of
        several digits, the last axis spells one of its numbers.
        """
        if not low <= high:
            refuse("out_of_range", f"the bounds are {low} and {high}, but must be in order.")
        if encoding is None:
            return replace(self, bounds=(low, high))
        require_type("the encoding", encoding, Encoding)
        digit, errors = encoding._digit, self._errors
        if str(digit) != str(self.encoding):
            # A shift is no error where the new encoding expects it.
            kept = (Error({s: w for s, w in e.items() if s is not SHIFT}) for e in errors.flat)
            errors = error_array(kept, self.shape)
        highest = None
        if encoding.size and encoding.digits > 1 and self.shape[-1:] == (encoding.digits,):
            highest = np.broadcast_to(encoding.split(encoding.size - 1), self.shape)
        return replace(
            self,
            encoding=digit,
            bounds=(low, high),
            _errors=errors,
            _digits=encoding.digits,
            _highest=highest,
        )

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single ciphertext has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Any) -> Self:
        indices = index if isinstance(index, tuple) else (index,)
        words, digits = self.words[(*indices, slice(None))], self._digits
        if digits > 1:
            places = np.broadcast_to(np.arange(digits), self.shape)[index]
            if places.shape[-1:] != (digits,) or (places != np.arange(digits)).any():
                digits = 1
        highest = None if self._highest is None else np.asarray(self._highest[index])
        errors = self._errors[index]
        return replace(self, words=words, _errors=errors, _digits=digits, _highest=highest)

    def __add__(self, other: Lwe | ArrayLike) -> Self:
        if not isinstance(other, Lwe):
            other = self._constant(other)
        self._require_like(other)
        if (
            self.shape != other.shape
            and self._digits != other._digits
            and other.encoding
            and self.encoding
        ):
            refuse(
                "size_mismatch",
                f"the shapes are {self.shape} and {other.shape}, and one side spells numbers, so "
                "the other would be added to each digit. Give both sides the same digits.",
            )
        encoding = self.encoding or other.encoding
        if self.encoding and other.encoding:
            left, right = self.encoding, other.encoding
            if (left.base, left.padding, left.signed) != (right.base, right.padding, right.signed):
                refuse("encoding_mismatch", f"one side is in {left}, and the other in {right}.")
            encoding = replace(left, offset=left.offset + right.offset)
        (ours, our_errors), (theirs, their_errors) = self._term(encoding), other._term(encoding)
        bounds = ours and theirs and (ours[0] + theirs[0], ours[1] + theirs[1])
        key = common_key(self.key, other.key)
        try:
            np.broadcast_shapes(self.shape, other.shape)
        except ValueError:
            require_equal("size_mismatch", "the shape", self.shape, other.shape)
        return replace(
            self,
            words=self.ring.add(self.words, other.words),
            key=key,
            encoding=encoding,
            bounds=bounds,
            _errors=our_errors + their_errors,
            _digits=max(self._digits, other._digits),
            _highest=None,
        )

    __radd__ = __add__

    def __mul__(self, factor: SupportsIndex) -> Self:
        factor = operator.index(factor)
        ends = [factor * end for end in self.bounds or ()]
        return replace(
            self,
            words=self.ring.add(0, self.words, factor),
            encoding=self.encoding and replace(self.encoding, offset=factor * self.encoding.offset),
            bounds=(min(ends), max(ends)) if ends else None,
            _errors=self._errors * factor,
            _highest=None,
        )

    __rmul__ = __mul__

    def __neg__(self) -> Self:
        return self * -1

    def __sub__(self, other: Lwe | ArrayLike) -> Self:
        return self + -(other if isinstance(other, Lwe) else self._constant(other))

    def __rsub__(self, other: ArrayLike) -> Self:
        return -self + other

    def __rmatmul__(self, weights: ArrayLike) -> Self:
        """The sum along the first axis, with one integer weight for each entry."""
        factors = whole_numbers("a weight", weights)
        require_equal("size_mismatch", "the first axis", factors.shape, self.shape[:1] or "missing")
        whole_numbers("the size of a weight", abs(factors.astype(object)), 2**63)
        words = np.zeros(self.words.shape[1:], np.uint64)
        if self.ring.prime:
            for factor, row in zip(factors.tolist(), self.words, strict=True):
                words = self.ring.add(words, row, factor)
        else:
            words = np.tensordot(factors.astype(np.int64).view(np.uint64), self.words, 1)
        up = sum(factor for factor in factors.tolist() if factor > 0)
        down = sum(factors.tolist()) - up
        low, high = self.bounds or (0, 0)
        columns = (self._errors[:, *index] for index in np.ndindex(self.shape[1:]))
        errors = (weighted_sum(column, factors.tolist()) for column in columns)
        offset = (up + down) * (self.encoding.offset if self.encoding else 0)
        return replace(
            self,
            words=words,
            encoding=self.encoding and replace(self.encoding, offset=offset),
            bounds=self.bounds and (up * low + down * high, up * high + down * low),
            _errors=error_array(errors, self.shape[1:]),
            _highest=None,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (_core.to_bytes(self._saved()),)

    def _saved(self) -> _core.SavedLwe:
        saved = _core.SavedLwe()
        save_words(self, saved)
        save_errors(self._errors, saved)
        saved.shape, saved.dimension = list(self.shape), self.dimension
        saved.encoding = self.encoding._native if self.encoding else None
        saved.is_signed = bool(self.encoding and self.encoding.signed)
        saved.spelled_digits = self._digits
        if self._highest is not None:
            saved.highest = self._highest.ravel().tolist()
        if self.bounds:
            low, high = (
                int(end) if isinstance(end, Integral) and abs(int(end)) < 2**63 else float(end)
                for end in self.bounds
            )
            saved.bounds = low, high
        return saved

    @staticmethod
    def _loaded(saved: _core.SavedLwe) -> Lwe:
        encoding, highest = saved.encoding, saved.highest
        return Lwe(
            *load_words(saved, (*saved.shape, saved.dimension + 1)),
            replace(Encoding._of(encoding), signed=saved.is_signed) if encoding else None,
            saved.bounds,
            _errors=load_errors(saved),
            _digits=saved.spelled_digits,
            _highest=None if highest is None else np.array(highest, np.int64).reshape(saved.shape),
        )

    def _noises(self) -> list[Noise]:
        """Each that occurs, once."""
        noises = (error.noise for error in self._errors.flat)
        return list({(noise.mean_square, noise.bias): noise for noise in noises}.values())

    def _plus_noise(self, noise: Noise) -> Self:
        return replace(self, _errors=self._errors + new_errors(self.mask, noise))

    def _term(self, encoding: Encoding | None) -> tuple[tuple[float, float] | None, Errors]:
        """Its bounds and errors as a term of a sum in `encoding`."""
        if self.encoding or not self.body.size or self.mask.any():
            return self.bounds if bool(self.encoding) == bool(encoding) else None, self._errors
        # Without a mask the message is public.
        values = self.ring.to_real(self.body)
        if encoding is None:
            return (float(values.min()), float(values.max())), self._errors
        digits = np.rint(values * encoding._modulus)
        shifts = (Error({SHIFT: shift}) for shift in np.ravel(values - digits / encoding._modulus))
        return (int(digits.min()), int(digits.max())), error_array(shifts, self.shape)

    def _constant(self, constant: ArrayLike) -> Lwe:
        if self.encoding is None:
            refuse("encoding_mismatch", f"{self!r} holds no digits. Use `shifted`, or `assume`.")
        values = whole_numbers("a constant", constant)
        encoding = replace(self.encoding, offset=0.0, digits=1 if values.ndim else self._digits)
        if encoding.digits > 1:
            values = encoding.split(abs(int(values))) * (-1 if values < 0 else 1)
        bounds = (int(values.min()), int(values.max())) if values.size else (0, 0)
        return _noiseless(encoding.encode(self.ring, values), self).assume(*bounds, encoding)

    def _require_like(self, other: Lwe) -> None:
        require_type("a ciphertext", other, Lwe)
        require_equal("ring_mismatch", "the ring", self.ring, other.ring)
        require_equal("size_mismatch", "the dimension", self.dimension, other.dimension)

    @property
    def _range(self) -> str:
        return f"from {self.bounds[0]} to {self.bounds[1]}" if self.bounds else "anything"

    def _within(self, encoding: Encoding) -> bool:
        low, high = encoding._bounds
        return self.bounds is not None and low <= self.bounds[0] <= self.bounds[1] <= high

    @property
    def _rows(self) -> tuple[_core.Ring, Words]:
        return self.ring._native, self.words.reshape(-1, self.dimension + 1)


def require_no_carry(x: Lwe, encoding: Encoding) -> None:
    """Without a padding bit each digit wraps on its own, which is not how numbers add."""
    if (
        x.encoding
        and encoding.digits > 1
        and not encoding.padding
        and not x._within(encoding._digit)
    ):
        refuse("lost_carry", f"a digit may be {x._range}, and {encoding} has no room for a carry.")


def _noiseless(bodies: Words, like: Space | Lwe) -> Lwe:
    words = np.zeros((*bodies.shape, like.dimension + 1), np.uint64)
    words[..., -1] = bodies
    return Lwe(words, like.ring)


def _unpickled(content: bytes) -> Lwe:
    saved = _core.from_bytes(content)
    assert isinstance(saved, _core.SavedLwe)
    return Lwe._loaded(saved)
