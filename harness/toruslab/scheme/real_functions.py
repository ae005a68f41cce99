"""The bootstrap of a real function on the torus."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

import numpy as np

from toruslab import _core
from toruslab._core import KeyProfile, Noise
from toruslab.parameters import ParameterSet
from toruslab.scheme.checks import refuse
from toruslab.scheme.ciphertexts import Lwe
from toruslab.scheme.keys import Keys
from toruslab.scheme.noise import MAX_LOG2_FAILURE
from toruslab.scheme.operation import Wrapped
from toruslab.scheme.public_keys import PublicKeys

# Each method is right between two of its seams: the start, the width and the period of such spans.
_SPANS = {"tota": (-0.5, 1.0, 1.0), "comp": (0.0, 0.5, 0.5), "half-domain": (0.0, 0.5, 1.0)}


class TorusBootstrap(Wrapped):
    """Evaluates a real `function` on [-1/2, 1/2), modulo 1, from the LWE key back to it.

    The function is sampled now, as finely as the `method` allows. `half-domain` gives it only on
    [0, 1/2). Inputs must keep clear of ±1/2 for `tota`, and of 0 and ±1/2 for `comp` and
    `half-domain`. Others are refused: by their phases if it is called with secret keys, and else by
    their bounds, which `x.assume(0.1, 0.4)` states as fractions of the modulus. Only `tota` and
    `fdfb` then take an input without bounds. The function's values must span less than 1.
    """

    _native: _core.TorusBootstrap

    def __init__(
        self,
        params: ParameterSet,
        function: Callable[[float], float],
        method: Literal["fdfb", "tota", "comp", "half-domain"] = "tota",
    ) -> None:
        super().__init__(params)
        values = []

        def sample(x: float) -> float:
            if method == "half-domain" and x < 0:
                return 0.0
            values.append(function(x))
            return values[-1]

        self.method, self._native = method, _core.TorusBootstrap(method, params.checked(), sample)
        self._bounds = low, high = float(min(values)), float(max(values))
        if high - low >= 1:
            refuse(
                "out_of_range",
                f"the function's values, from {low:g} to {high:g}, span a whole turn of the torus, "
                "on which values 1 apart are the same. Scale them to span less than 1.",
            )

    def __call__(self, x: Lwe, keys: Keys | PublicKeys) -> Lwe:
        self._require_lwe("the input", x, "lwe")
        public = self._public(keys, x.key)
        if self.method in _SPANS and x.body.size and not public._allow_failures:
            self._require_clear_of_seams(x, keys)

        def evaluate(flat: Lwe) -> Lwe:
            return self._lwe(self._native.apply(flat._rows, public._context), "lwe", public)

        y = self._on_each(x, "lwe", public, evaluate)
        return replace(y, bounds=self._bounds)._plus_noise(self.noise(self._profile))

    def noise(self, profile: KeyProfile) -> Noise:
        """Of the output, about the function's value at the point that was read."""
        return self._native.noise(profile)

    def displacement(self, profile: KeyProfile) -> Noise:
        """Of that point, about the input's phase. The function's slope multiplies it."""
        return self._native.displacement(profile)

    def _require_clear_of_seams(self, x: Lwe, keys: Keys | PublicKeys) -> None:
        noise, (start, width, period) = self.displacement(self._profile), _SPANS[self.method]
        if isinstance(keys, Keys) and "lwe" not in keys._unknown:
            low = high = keys.phase(x).ravel()
        elif x.bounds or self.method != "tota":
            ends = np.array(x.bounds or (-0.5, 0.5), float)
            if x.encoding and x.bounds:
                ends = ends / x.encoding._modulus + x.encoding.offset
            low, high, noise = ends[:1], ends[1:], noise + x.noise
        else:
            return  # The seam of `tota` is the end of every function's domain.
        above = (low - start) % period
        room = np.minimum(above, width - above - (high - low))
        worst = room.argmin()
        log2_failure = noise.log2_failure(room[worst]) if room[worst] > 0 else 0.0
        if log2_failure > MAX_LOG2_FAILURE:
            where = f"at {low[worst]:.4g}" if low is high else f"from {low[0]:.4g} to {high[0]:.4g}"
            spans = f"({start:g}, {start + width:g})" + (" or (-0.5, 0)" if period < 1 else "")
            refuse(
                "outside_domain",
                f"{self.method} is right only inside {spans}. An input {where}, read with an error "
                f"of about {math.sqrt(noise.mean_square):.2g}, may lie outside with probability "
                f"2^{log2_failure:.1f}, but the limit is 2^{MAX_LOG2_FAILURE}. Use fdfb; or, with "
                "public keys, state the input's range with `assume`.",
            )
