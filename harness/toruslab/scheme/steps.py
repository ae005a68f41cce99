"""The steps that a parameter set picks by name. Subclass one to write a step of your own."""

import math
from abc import ABC, abstractmethod
from dataclasses import replace
from functools import cached_property

from toruslab import _core
from toruslab._core import KeyProfile, Noise
from toruslab.parameters import ParameterSet
from toruslab.scheme.checks import refuse, require_equal, require_type, whole_numbers
from toruslab.scheme.ciphertexts import Lwe
from toruslab.scheme.keys import Keys
from toruslab.scheme.operation import Operation, Wrapped
from toruslab.scheme.public_keys import PublicKeys
from toruslab.scheme.ring_ciphertexts import Rlwe
from toruslab.scheme.spaces import common_key
from toruslab.scheme.switched import Switched


class ModulusSwitch(Operation, ABC):
    """Rounds an LWE ciphertext to the exponents of a rotation. It needs no key."""

    @staticmethod
    def of(params: ParameterSet, method: str | None = None) -> "ModulusSwitch":
        """The registered `method`; by default the set's `modswitch.method`."""
        return _NamedModulusSwitch(params, method or params.choice("modswitch.method"))

    def __call__(self, x: Lwe, log2_modulus: int, offset: float = 0.0) -> Switched:
        """Switches one ciphertext, plus `offset`, a fraction of the modulus."""
        self._require_lwe("the input", x, "lwe")
        require_equal("size_mismatch", "the shape of the input", x.shape, ())
        whole_numbers("log2_modulus", log2_modulus, 32)
        y = self.apply(x, log2_modulus, offset)
        require_type("the output", y, Switched)
        require_equal("modulus_mismatch", "log2_modulus", y.log2_modulus, log2_modulus)
        return replace(y, key=x.key)

    @abstractmethod
    def apply(self, x: Lwe, log2_modulus: int, offset: float) -> Switched:
        """The switch itself, on checked arguments."""

    @abstractmethod
    def noise(self, profile: KeyProfile, log2_modulus: int) -> Noise:
        """What rounding the mask adds."""

    def _rounds_to_odd(self) -> bool:
        return any(isinstance(part, ModulusSwitch) and part._rounds_to_odd() for part in self.parts)


class Rotation(Operation, ABC):
    """The blind rotation: multiplies an accumulator by X^(-phase) of a switched ciphertext.

    To wrap another rotation, put `Rotation.of(params, name)` in `parts`. The modulus switch then
    rounds masks as that rotation needs them.

    A subclass takes only binary LWE keys, unless it sets `widest_secret`. (Other steps get any key,
    and should refuse one that they cannot take.) If it keeps only part 0 of an extended
    accumulator, as `sorted` does, it sets `keeps_all_parts = False` and returns that part.
    """

    widest_secret: str = "binary"
    """A plug-in that also takes `ternary` LWE keys, or even `gaussian` ones, says so here."""
    keeps_all_parts: bool = True
    """If not, `apply` returns what `first_part` does, and a method that reads more is refused."""

    @staticmethod
    def of(params: ParameterSet, method: str | None = None) -> "Rotation":
        """The registered `method`; by default the set's `rotation.method`."""
        return _NamedRotation(params, method or params.choice("rotation.method"))

    @property
    def table_size(self) -> int:
        """The degree of an accumulator: `ring.degree` times 2^`rotation.extension`."""
        return self.params.integer("ring.degree") << self.params.integer("rotation.extension")

    @property
    def log2_modulus(self) -> int:
        """Inputs are switched to twice the table's size."""
        return self.table_size.bit_length()

    def __call__(self, accumulator: Rlwe, x: Switched, keys: Keys | PublicKeys) -> Rlwe:
        if not self.keeps_all_parts and self._part_count > 1:
            refuse(
                "coefficients_not_kept",
                f"{self._title} keeps only the coefficients at multiples of {self._part_count}. "
                "Call its `first_part`, or use another rotation.",
            )
        return self._rotated(accumulator, x, keys)

    def first_part(self, accumulator: Rlwe, x: Switched, keys: Keys | PublicKeys) -> Rlwe:
        """The rotated coefficients at multiples of 2^`rotation.extension`, in `ring.degree`."""
        y = self._rotated(accumulator, x, keys)
        return replace(y, words=y.words[:, :: y.parts].copy(), parts=1)

    @property
    def _part_count(self) -> int:
        return 1 << self.params.integer("rotation.extension")

    def _rotated(self, accumulator: Rlwe, x: Switched, keys: Keys | PublicKeys) -> Rlwe:
        self._require_rlwe("the accumulator", accumulator, self._part_count)
        require_type("the input", x, Switched)
        require_equal("modulus_mismatch", "log2_modulus", x.log2_modulus, self.log2_modulus)
        common_key(x.key, self._name("lwe", None))
        public = self._public(keys, accumulator.key, x.key)
        y = self.apply(accumulator, x, public)
        parts = self._part_count if self.keeps_all_parts else 1
        self._require_rlwe("the output", y, parts)
        return replace(y, key=self._name("ring", public), parts=parts)

    @abstractmethod
    def apply(self, accumulator: Rlwe, x: Switched, keys: PublicKeys) -> Rlwe:
        """The rotation itself, on checked arguments."""

    @abstractmethod
    def noise(self, profile: KeyProfile) -> Noise:
        """What it adds to the constant coefficient of the accumulator."""


class KeySwitch(Operation, ABC):
    """Takes LWE ciphertexts from the ring key's coefficients to the LWE key."""

    @staticmethod
    def of(params: ParameterSet, method: str | None = None) -> "KeySwitch":
        """The registered `method`; by default the set's `keyswitch.method`."""
        return _NamedKeySwitch(params, method or params.choice("keyswitch.method"))

    def __call__(self, x: Lwe, keys: Keys | PublicKeys) -> Lwe:
        self._require_lwe("the input", x, "ring")
        public = self._public(keys, x.key)
        y = self._on_each(x, "lwe", public, lambda flat: self.apply(flat, public))
        encoding = x.encoding and replace(x.encoding, key="lwe")
        y = replace(x, words=y.words, ring=y.ring, key=y.key, encoding=encoding)
        return y._plus_noise(self.noise(self._profile)) if public._owner else y

    @abstractmethod
    def apply(self, x: Lwe, keys: PublicKeys) -> Lwe:
        """The switch itself, on a checked array with one axis."""

    @abstractmethod
    def noise(self, profile: KeyProfile) -> Noise:
        """What it adds to the input's noise."""


class _NamedModulusSwitch(ModulusSwitch):
    def __init__(self, params: ParameterSet, method: str) -> None:
        super().__init__(params)
        self._title, self._method = f"ModulusSwitch {method}", method
        # It asks the set's rotation for its form of mask, and a plug-in may be that rotation.
        if params.checks_steps:
            self._native  # noqa: B018  Building it checks the method.

    @cached_property
    def _native(self) -> _core.ModulusSwitch:
        return _core.ModulusSwitch(self.params.checked(), self._method)

    def apply(self, x: Lwe, log2_modulus: int, offset: float) -> Switched:
        if not math.isfinite(offset):
            refuse("out_of_range", f"the offset is {offset}, but must be finite.")
        return Switched._of(self._native.apply(x._rows, log2_modulus, offset), x.key)

    def noise(self, profile: KeyProfile, log2_modulus: int) -> Noise:
        return self._native.noise(profile, log2_modulus)

    def _rounds_to_odd(self) -> bool:
        return self._native.rounds_to_odd()


class _NamedRotation(Wrapped, Rotation):
    _native: _core.Rotation

    def __init__(self, params: ParameterSet, method: str) -> None:
        super().__init__(params)
        self._title, self._native = f"Rotation {method}", _core.Rotation(params.checked(), method)
        self.keeps_all_parts = self._native.keeps_all_parts()

    def apply(self, accumulator: Rlwe, x: Switched, keys: PublicKeys) -> Rlwe:
        context = keys._public_for(self)._context
        ring, words = self._native.apply(accumulator._rows, x._native, context)
        kept = words if self.keeps_all_parts else words[:, :: self._part_count].copy()
        return self._rlwe((ring, kept), keys)

    def noise(self, profile: KeyProfile) -> Noise:
        return self._native.noise(profile)


class _NamedKeySwitch(Wrapped, KeySwitch):
    _native: _core.KeySwitch

    def __init__(self, params: ParameterSet, method: str) -> None:
        super().__init__(params)
        self._title, self._native = f"KeySwitch {method}", _core.KeySwitch(params.checked(), method)
        self._method = method

    def __reduce__(self) -> tuple[object, ...]:
        return _NamedKeySwitch, (self.params, self._method)

    def apply(self, x: Lwe, keys: PublicKeys) -> Lwe:
        return self._lwe(self._native.apply(x._rows, keys._public_for(self)._context), "lwe", keys)

    def noise(self, profile: KeyProfile) -> Noise:
        return self._native.noise(profile)
