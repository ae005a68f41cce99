"""The security of a set, which the core interpolates between the lattice estimator's results."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from toruslab import _core
from toruslab.base.errors import InputError, check_known, check_range
from toruslab.parameters.sets import ParameterSet, Value

ESTIMATOR: Mapping[str, str] = _core.ESTIMATOR
SOURCE = (
    "interpolated between results of the lattice estimator by Albrecht, Player, Scott and others "
    f"(commit {ESTIMATOR['commit']} of {ESTIMATOR['date']}, cost model {ESTIMATOR['cost_model']})"
)
"""It goes wherever a figure goes."""

SHARED = "keys share coefficients"
"""The core's note for such a set."""

# Format 1 of the JSON says which of these a set reaches.
_REPORTED_LEVELS = (80, 112, 128, 132)

_LARGEST = 1 << 30

# In the estimator's own terms.
_SECRETS = {
    "binary": "ND.Uniform(0, 1)",
    "ternary": "ND.Uniform(-1, 1)",
    "gaussian": "ND.DiscreteGaussian(3.19)",
    "sparse": "ND.SparseTernary(p={key.ones:.0f}, m=0, n={key.dimension})",
}
_ERROR = "ND.DiscreteGaussian(2 ** ({key.modulus_bits} + {key.log2_sigma}))"
_TUNIFORM_ERROR = "ND.Uniform(-(2**{key.tuniform}), 2**{key.tuniform})"


@dataclass(frozen=True)
class Security:
    """The estimate for one key, or for a set, which is as secure as its weakest key."""

    bits: float | None
    """To a tenth. Where there is no figure, the `notes` say why."""
    upper_bound: bool
    """The true cost may be lower, as for a block key."""
    above_data: bool
    """The attacks that are counted cost more than `bits`, where the data end."""
    extrapolated: bool
    """A dimension that matters is beyond the data."""
    notes: tuple[str, ...]
    keys: Mapping[str, "Security"] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, found: _core.Security, keys: Mapping[str, "Security"] | None = None) -> Self:
        bits = None if found.bits is None else round(found.bits, 1)
        flags = found.upper_bound, found.above_data, found.extrapolated
        return cls(bits, *flags, tuple(found.notes), keys or {})

    @property
    def figure(self) -> str:
        """The number, with the word that it needs."""
        if self.bits is None:
            return "none"
        if self.above_data:
            return f"over {self.bits:.0f}" + ", by the attacks counted" * self.upper_bound
        word = "at most " if self.upper_bound else "about " if self.extrapolated else ""
        return f"{word}{self.bits:.1f}"

    @property
    def by_key(self) -> str:
        """Each key's name and figure."""
        return ", ".join(f"{name} {key.figure}" for name, key in self.keys.items())

    def reaches(self, bits: float) -> bool:
        """Whether the figure does, even if it is only an upper bound."""
        return self.bits is not None and self.bits >= bits

    def __str__(self) -> str:
        notes = "; ".join(self.notes)
        if self.bits is None:
            return f"no estimate ({notes})"
        head, comma, tail = self.figure.partition(",")
        return f"{head} bits{comma}{tail}" + f" ({notes})" * bool(notes)

    def as_json(self) -> dict[str, Any]:
        return {
            "bits": self.bits,
            "upper_bound": self.upper_bound,
            "keys": {name: key.bits for name, key in self.keys.items()},
        }

    def remarks_as_json(self) -> dict[str, Any]:
        """What format 1 says beside the figures.

        `reached` and `missed` are the reported levels on either side of the figure. `inside_fit`
        says that it is neither missing, an upper bound nor extrapolated. `above_data` names the
        keys whose figure is where the data end.
        """
        own = {name: key for name, key in self.keys.items() if key.notes != self.notes}
        notes = [f"{name} key: {note}" for name, key in own.items() for note in key.notes]
        outside = self.bits is None or self.upper_bound or self.extrapolated
        return {
            "reached": max(filter(self.reaches, _REPORTED_LEVELS), default=None),
            "missed": next((bits for bits in _REPORTED_LEVELS if not self.reaches(bits)), None),
            "inside_fit": not outside,
            "shortfalls": [] if self.reaches(_REPORTED_LEVELS[0]) else [str(self)],
            "caveat": "; ".join(self.notes) if outside else None,
            "notes": [*dict.fromkeys([*self.notes, *notes])],
            "above_data": [name for name, key in self.keys.items() if key.above_data],
        }


def estimate_key(
    secret: str, dimension: int, modulus_bits: int, log2_sigma: float, ones: float = 0
) -> Security:
    """Of one key: `binary`, `ternary`, `gaussian`, or `sparse` (binary, with so many ones)."""
    check_known("secret", secret, _SECRETS)
    check_range("dimension", dimension, 1, _LARGEST)
    check_range("modulus_bits", modulus_bits, 1, _LARGEST)
    if (secret == "sparse") != (ones != 0) or not 0 <= ones < dimension:
        raise InputError(
            f"ones is {ones:g}, but must be above 0 and below the dimension for a sparse secret, "
            "and 0 for any other."
        )
    key = _core.LweInstance(secret, dimension, modulus_bits, log2_sigma, ones)
    return Security.of(key.security())


def estimate_security(settings: Mapping[str, Value]) -> Security:
    """Of a set, from its `settings`, with the estimate of each of its secret keys."""
    whole = _core.estimate_security(dict(settings))
    flawed = _core.security_flaw(dict(settings))
    keys = {key.name: Security.of(whole if flawed else key.security()) for key in _keys(settings)}
    return Security.of(whole, keys)


def estimator_script(params: ParameterSet) -> str:
    """A Sage script that runs github.com/malb/lattice-estimator on each secret key of the set."""
    if flaw := _core.security_flaw(dict(params.settings)):
        raise InputError(f"{params.name} is {flaw}, so no estimate holds for it.")
    lines = [
        f"# Run with `sage -python`, in a checkout of {ESTIMATOR['url']}.",
        f"# toruslab's own figures come from its commit {ESTIMATOR['commit']}.",
        "# A ring key is taken as an LWE key of dimension degree * rank, and a prime modulus as",
        "# the power of two above it.",
        "from estimator import LWE, ND",
        "",
        f"print({params.name!a})",
    ]
    for key in _keys(params.settings):
        if key.log2_sigma is not None and key.log2_sigma < -key.modulus_bits:
            raise InputError(
                f"{params.name}: the {key.name} key's error is below one unit of the modulus and "
                "mostly rounds to 0, so no estimate holds for it."
            )
        if key.secret not in _SECRETS:
            raise InputError(f"{params.name}: the estimator has no secret {key.secret!r}.")
        lines.append("")
        if key.structure:
            lines.append(f"# The result is an upper bound: the estimator ignores {key.structure}.")
        error = _ERROR if key.tuniform is None else _TUNIFORM_ERROR
        lines += [
            "key = LWE.Parameters(",
            f"    n={key.dimension},",
            f"    q=2**{key.modulus_bits},",
            f"    Xs={_SECRETS[key.secret].format(key=key)},",
            f"    Xe={error.format(key=key)},",
            f"    tag={key.name!a},",
            ")",
            "print(key)",
            "LWE.estimate(key)",
        ]
    return "\n".join(lines) + "\n"


def _keys(settings: Mapping[str, Value]) -> list[_core.LweInstance]:
    return [key for key in _core.lwe_instances(dict(settings)) if key.log2_sigma is not None]
