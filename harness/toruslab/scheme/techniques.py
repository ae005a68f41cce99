"""The programmable bootstrap, and whole techniques: the library's, or your own."""

import contextlib
import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import SupportsIndex

import numpy as np

from toruslab import _core
from toruslab._core import KeyProfile, Noise
from toruslab.parameters import ParameterSet
from toruslab.scheme.checks import (
    MAX_TABLE_ENTRIES,
    Entries,
    refuse,
    require_equal,
    require_type,
    table_values,
    whole_numbers,
)
from toruslab.scheme.ciphertexts import Lwe, require_no_carry
from toruslab.scheme.encoding import Encoding
from toruslab.scheme.keys import Keys
from toruslab.scheme.noise import MAX_LOG2_FAILURE, new_errors, require_rare
from toruslab.scheme.operation import Operation, Wrapped
from toruslab.scheme.public_keys import PublicKeys

Table = Callable[[int], SupportsIndex] | Entries
"""A function, or its values for the inputs 0, 1, 2 and so on, as a list or a dict."""


class Bootstrap(Wrapped):
    """Evaluates a table on each digit: the set's modulus switch and rotation, and an extraction.

    `input` is a digit of the set's `base` under the LWE key. `output` is under the ring key, by
    default in the same base. `table` is a function or a list; without one, a fixed permutation.

    Here and elsewhere, a table's outputs may also be a grid that is read row by row. Or each may
    come with its input: as a dict, a pandas Series, or pairs in two columns. The input comes first,
    unless a DataFrame's headings say otherwise. A grid that could be read both ways is refused.
    """

    _native: _core.Bootstrap

    def __init__(
        self, params: ParameterSet, table: Table | None = None, output: Encoding | None = None
    ) -> None:
        super().__init__(params)
        checked, base = params.checked(), params.integer("base")
        self.input = Encoding(base, key="lwe")
        require_type("output", output or self.input, Encoding)
        self.output = replace((output or self.input)._digit, key="ring")
        self.table = _values(_core.default_table(checked) if table is None else table, base)
        if len(self.table) != base:
            refuse("table_size", f"the table has {len(self.table)} entries, but must have {base}.")
        _require_within(self.table, self.output.numbers)
        words = self.output.encode(self._spaces["ring"].ring, self.table)
        self._native = _core.Bootstrap(checked, words)

    def __reduce__(self) -> tuple[object, ...]:
        return Bootstrap, (self.params, self.table, self.output)

    def __call__(self, x: Lwe, keys: Keys | PublicKeys) -> Lwe:
        self._require_lwe("the input", x, "lwe")
        _require_digits(x, self.input)
        public, space = self._public(keys, x.key), self._spaces["ring"]
        if not public._allow_failures:
            for noise in x._noises():
                require_rare(repr(self), self.log2_wrong_slot(noise, self._profile), noise)
        raw = self._native.apply(x.words.tobytes(), self.input.margin, public._context)
        words = np.ndarray((*x.shape, space.dimension + 1), np.uint64, raw)
        key, bounds = self._name("ring", public), (min(self.table), max(self.table))
        errors = new_errors(
            words[..., :-1], self.noise(self._profile) if public._owner else Noise()
        )
        return Lwe(words, space.ring, key, self.output, bounds, _errors=errors, _digits=x._digits)

    def noise(self, profile: KeyProfile) -> Noise:
        """The output's noise, whatever the input's."""
        return self._native.noise(profile)

    def log2_wrong_slot(self, noise: Noise, profile: KeyProfile) -> float:
        """log2 of the chance that an input with this noise selects another entry."""
        return self._native.selection_noise(noise, profile).log2_failure(self.input.margin)


class Technique(Operation, ABC):
    """One way to evaluate one function. `Technique.named` gives a registered one.

    A subclass sets `input`, `output` and `parts`, and defines `expected` and `apply`. That is all
    that the probes need. With `noise` and `log2_wrong_slot` it has a model, and can be compared.
    """

    input: Encoding
    output: Encoding

    @staticmethod
    def named(name: str, params: ParameterSet, table: Table | None = None) -> "NamedTechnique":
        """One of those that `toruslab list` shows. Without a `table`, it takes a fixed one.

        A function is read on every input: as many as `base` or `table.input_bits` make. With
        `table.signed`, half of those are negative, and so may its values be.
        """
        return NamedTechnique(name, params, table)

    def __call__(self, x: Lwe, keys: Keys | PublicKeys) -> Lwe:
        """The digits of each input and output lie along the last axis.

        With one digit in and one out, that axis may have any length, or be missing.
        """
        self._require_lwe("the input", x, self.input.key)
        _require_digits(x, self.input)
        shape, digits = x.shape, x._digits
        if self.input.digits > 1 or self.output.digits > 1:
            require_equal("size_mismatch", "the last axis", shape[-1:], (self.input.digits,))
            shape, digits = (*shape[:-1], self.output.digits), self.output.digits
        public = self._public(keys, x.key)
        if math.prod(shape):
            noise = self._checked_noise(x.noise, public) if public._owner else None
            # To `apply` they are digits, so a constant that it adds goes to each.
            inputs = replace(x.assume(*self.input._bounds, self.input), _digits=1)
            y = self._apply_all(inputs.reshape(-1, self.input.digits), public).reshape(*shape)
            # What `apply` tracked itself knows more of correlations, unless it missed some noise.
            if noise and y.noise.mean_square < 0.99 * noise.mean_square:
                y = replace(y, _errors=new_errors(y.mask, noise))
        else:
            y = Lwe.trivial(self.params, np.zeros(shape, np.uint64), self.output.key)
        y = y.assume(*self.output._bounds, self.output)
        return replace(y, key=self._name(self.output.key, public), _digits=digits)

    @abstractmethod
    def expected(self, x: int) -> int:
        """The function, in the clear."""

    @abstractmethod
    def apply(self, x: Lwe, keys: PublicKeys) -> Lwe:
        """The output's digits for one input's. Both have one axis."""

    def noise(self, profile: KeyProfile) -> Noise | None:
        """Of the noisiest output digit; None without a model."""
        return None

    def log2_wrong_slot(self, noise: Noise, profile: KeyProfile) -> float:
        """log2 of the chance that some rotation goes wrong, if each input digit has this noise."""
        raise NotImplementedError(f"{self._title} needs log2_wrong_slot beside its noise")

    def _checked_noise(self, given: Noise, keys: PublicKeys) -> Noise | None:
        """The output's noise for inputs with the `given` noise, unless they are likely to fail."""
        noise = self.noise(self._profile)
        if noise and not keys._allow_failures:
            with contextlib.suppress(NotImplementedError):
                require_rare(repr(self), self.log2_wrong_slot(given, self._profile), given)
        return noise

    def _apply_all(self, inputs: Lwe, keys: PublicKeys) -> Lwe:
        outputs = [self.apply(x, keys) for x in inputs]
        for y in outputs:
            self._require_lwe("the output", y, self.output.key)
            digits = math.prod(y.shape)
            require_equal(
                "size_mismatch", "the number of output digits", digits, self.output.digits
            )
        words = np.stack([y.reshape(-1).words for y in outputs])
        errors = np.stack([y._errors.ravel() for y in outputs])
        return Lwe(words, outputs[0].ring, encoding=outputs[0].encoding, _errors=errors)


class NamedTechnique(Technique):
    """A registered technique, in whichever language it is written.

    With `table.signed`, `input` and `output` are `signed` if each is one ciphertext. Such
    ciphertexts add as signed numbers, and `assume` states that a sum stays in range. Numbers of
    several digits are in two's complement. If a table is too short to fill its digits, an input
    that may be past its end is refused.
    """

    def __init__(self, name: str, params: ParameterSet, table: Table | None = None) -> None:
        super().__init__(params)
        self.name, self._title, checked = name, f"Technique {name}", params.checked()
        values, is_signed = None, bool(params.settings.get("table.signed"))
        if table is not None:
            size = _input_count(name, params) if callable(table) else 0
            values = _twos_complement(table, size, params) if is_signed else _values(table, size)
            _require_within(values, range(2**63))
        self._table, self._native = values, _core.Technique(name, checked, values)
        self._models: dict[float, tuple[Noise, float]] = {}
        self.input, self.output = map(Encoding._of, (self._native.input, self._native.output))
        if any(one.takes_table for one in params.registry().techniques() if one.name == name):
            inputs, outputs = _sizes(params, values)
            is_signed &= self.input.digits == self.output.digits == 1
            self.input = _of_table(self.input, inputs, params, is_signed)
            self.output = _of_table(self.output, outputs, params, is_signed)

    def __reduce__(self) -> tuple[object, ...]:
        return NamedTechnique, (self.name, self.params, self._table)

    def expected(self, x: int) -> int:
        given = (self.input.split(x) + self.input._lift) % self.input.base
        digits = _core.technique_expected(self._native, given.tolist())
        if not self.output.signed:
            return int(self.output.join(digits))
        return _signed(digits[0] - self.output._lift, self.output.base)

    def apply(self, x: Lwe, keys: PublicKeys) -> Lwe:
        return self._apply_all(x, keys)

    def cost(self) -> _core.Cost:
        return self._native.cost

    def noise(self, profile: KeyProfile) -> Noise | None:
        """Of the first output digit, averaged over inputs; None without a model."""
        noise, _, _ = _core.technique_model(self._native, profile)
        return None if math.isnan(noise.mean_square) else noise

    def log2_failure(self, profile: KeyProfile) -> float | None:
        """log2 of the chance of a wrong output, as `toruslab measure` predicts it."""
        _, log2_failure, _ = _core.technique_model(self._native, profile)
        return None if math.isnan(log2_failure) else log2_failure

    def _recipes(self) -> _core.Recipes:
        return _core.technique_keys(self._native)

    def _checked_noise(self, given: Noise, keys: PublicKeys) -> Noise | None:
        usual = self._native.input_stddev
        norm = math.sqrt(given.mean_square) / usual if usual else 1.0
        noise, log2_failure = self._model(max(norm, 1.0))
        if log2_failure > MAX_LOG2_FAILURE:
            noise, log2_failure = self._model(norm)
        if not keys._allow_failures:
            require_rare(repr(self), log2_failure, given)
        return None if math.isnan(noise.mean_square) else noise

    def _model(self, norm: float) -> tuple[Noise, float]:
        """The worst output noise, and the failure rate, for `norm` times the usual input error."""
        if norm not in self._models:
            scaled = _core.with_input_norm(self.params.checked(), norm)
            technique = _core.Technique(self.name, scaled, self._table)
            _, log2_failure, worst = _core.technique_model(technique, self._profile)
            self._models[norm] = worst, log2_failure
        return self._models[norm]

    def _apply_all(self, inputs: Lwe, keys: PublicKeys) -> Lwe:
        rows = _core.technique_apply(self._native, inputs._rows, keys._public_for(self)._context)
        return self._lwe(rows, self.output.key, keys)


def _input_count(name: str, params: ParameterSet) -> int:
    encoding = _core.Technique(name, params.checked()).input
    count: int = encoding.base**encoding.digits
    if "table.input_bits" in params.settings and encoding.digits > 1:
        count = min(count, 1 << params.integer("table.input_bits"))
    if count > MAX_TABLE_ENTRIES:
        refuse("table_size", f"{name} has {count} inputs, but a function is read on at most 2^24.")
    return count


def _values(table: Table, size: int) -> tuple[int, ...]:
    if callable(table):
        values = np.fromiter(map(table, range(min(size, MAX_TABLE_ENTRIES))), object)
        return tuple(map(int, whole_numbers("an entry of the table", values)))
    return table_values(table)


def _signed(number: int, size: int) -> int:
    return (number + size // 2) % size - size // 2


def _twos_complement(table: Table, size: int, params: ParameterSet) -> tuple[int, ...]:
    """A list without negative values is in that form already."""
    key = "table.output_bits"
    bound = 1 << params.integer(key) if key in params.settings else params.integer("base")
    if callable(table):
        values = _values(lambda x: table(_signed(x, size)), size)
    elif min(values := table_values(table), default=0) >= 0:
        return values
    _require_within(values, range(-bound // 2, bound // 2))
    return tuple(value % bound for value in values)


def _sizes(params: ParameterSet, table: tuple[int, ...] | None) -> tuple[int | None, int | None]:
    """How many inputs and outputs a table has, if it is given or the set states its widths."""
    inputs, outputs = (
        1 << params.integer(key) if key in params.settings else None
        for key in ("table.input_bits", "table.output_bits")
    )
    if table is None:
        return inputs, outputs or inputs
    is_signed = params.settings.get("table.signed")
    return len(table), outputs or (None if is_signed else 1 << max(table).bit_length())


def _of_table(side: Encoding, size: int | None, params: ParameterSet, signed: bool) -> Encoding:
    """A technique's input or output, for a table with `size` numbers on that side."""
    if (
        size
        and size.bit_count() == 1
        and size < min(side.base, params.integer("base")) ** side.digits
    ):
        side = replace(side, size=size)
    if signed:
        side = replace(side, signed=True)
        side = replace(side, offset=side.offset + side._lift / side._modulus)
    return side


def _require_within(values: tuple[int, ...], allowed: range) -> None:
    if values and not allowed.start <= min(values) <= max(values) < allowed.stop:
        entry, value = next((x, y) for x, y in enumerate(values) if y not in allowed)
        limits = f"{allowed[0]} to {allowed[-1]}"
        refuse("table_value", f"entry {entry} of the table is {value}, but must be {limits}.")


def _require_digits(x: Lwe, encoding: Encoding) -> None:
    """Refuses an input of which the result would be another function than the table's."""
    if x.encoding and str(x.encoding) != str(encoding):
        refuse("encoding_mismatch", f"the input is in {x.encoding}, but must be in {encoding}.")
    require_no_carry(x, encoding)
    if not (x.encoding or x.bounds):
        return
    if encoding.padding and not x._within(encoding._digit):
        refuse(
            "padding_overflow",
            f"the input may be {x._range}, which sets the padding bit of "
            f"base {encoding.base}. Use a larger base or a full-domain method; or, if you know its "
            "range to be smaller, say so with `assume`.",
        )
    if encoding.size and not _is_in_the_table(x, encoding):
        refuse(
            "past_the_table",
            f"the input may be past the table, whose inputs are {encoding.numbers[0]} to "
            f"{encoding.numbers[-1]}. If you know that it is not, say so with "
            "`assume(low, high, technique.input)`.",
        )


def _is_in_the_table(x: Lwe, encoding: Encoding) -> bool:
    if encoding.digits == 1 or not x.bounds or x.shape[-1:] != (encoding.digits,):
        return x._within(encoding)
    highest = x.bounds[1] if x._highest is None else np.minimum(x._highest, x.bounds[1])
    return bool(np.all(highest <= encoding.split(encoding.numbers[-1])))
