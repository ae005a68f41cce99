"""The bootstrap of a real function on the torus."""

import math
import warnings
from collections.abc import Callable
from typing import Literal

import numpy as np

from toruslab import _core
from toruslab._core import KeyProfile, Noise
from toruslab.parameters import ParameterSet
from toruslab.scheme.ciphertexts import Lwe
from toruslab.scheme.keys import Keys, PublicKeys
from toruslab.scheme.operation import Wrapped

# The spacing and the first of the points near which a method may give any value.
_SEAMS = {"tota": (1.0, 0.5), "comp": (0.5, 0.0), "half-domain": (0.5, 0.0)}
_SAFE_DEVIATIONS = 6


class TorusBootstrap(Wrapped):
    """Evaluates a real `function` on [-1/2, 1/2), modulo 1, from the LWE key back to it.

    The function is sampled now, as finely as the `method` allows. `half-domain` gives it only on
    [0, 1/2). Inputs must keep clear of ±1/2 for `tota`, and of 0 and ±1/2 for `comp` and
    `half-domain`. Called with secret keys, it warns of any within 6 deviations of those.
    """

    _native: _core.TorusBootstrap

    def __init__(
        self,
        params: ParameterSet,
        function: Callable[[float], float],
        method: Literal["fdfb", "tota", "comp", "half-domain"] = "tota",
    ) -> None:
        super().__init__(params)
        self.method, self._native = method, _core.TorusBootstrap(method, params.checked(), function)

    def __call__(self, x: Lwe, keys: Keys | PublicKeys) -> Lwe:
        self._require_lwe("the input", x, "lwe")
        public = self._public(keys, x.key)
        if isinstance(keys, Keys) and self.method in _SEAMS:
            self._warn_near_seams(x, keys)

        def evaluate(flat: Lwe) -> Lwe:
            return self._lwe(self._native.apply(flat._rows, public._context), "lwe", public)

        return self._on_each(x, "lwe", public, evaluate)

    def noise(self, profile: KeyProfile) -> Noise:
        """Of the output, about the function's value at the point that was read."""
        return self._native.noise(profile)

    def displacement(self, profile: KeyProfile) -> Noise:
        """Of that point, about the input's phase. The function's slope multiplies it."""
        return self._native.displacement(profile)

    def _warn_near_seams(self, x: Lwe, keys: Keys) -> None:
        spacing, seam = _SEAMS[self.method]
        reach = _SAFE_DEVIATIONS * math.sqrt(self.displacement(keys.profile).mean_square)
        phases = keys.phase(x).ravel()
        near = phases[np.abs((phases - seam + spacing / 2) % spacing - spacing / 2) < reach]
        if near.size:
            seams = "±1/2" if seam else "0 and ±1/2"
            warnings.warn(
                f"near_seam: {near.size} of {phases.size} inputs, such as {near[0]:.4f}, lie "
                f"within {reach:.2g} of {seams}, where {self.method} may give any value.",
                stacklevel=3,
            )
