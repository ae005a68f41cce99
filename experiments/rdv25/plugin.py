"""Mean compensation in the key switch."""

import numpy as np

import toruslab as tl


class CompensatedSwitch(tl.KeySwitch):
    """Rounds the mask to the gadget, and takes half the sum of the rounding errors from the body.

    An error e_i then reaches the phase times s_i - 1/2, whose square is 1/4, and not times s_i,
    whose mean square is 1/2. The plain switch that follows has nothing left to round.
    """

    def __init__(self, params: tl.ParameterSet) -> None:
        super().__init__(params)
        if "torus_bits" not in params.settings:
            raise tl.ParameterError("not_a_torus: the key switch compensated needs torus_bits.")
        if params["ring.secret"] != "binary":
            raise tl.ParameterError("secret_unavailable: compensated needs a binary ring.secret.")
        self.plain = tl.KeySwitch.of(params, "multiply")
        self.parts = [self.plain]
        bits = params.integer("keyswitch.levels") * params.integer("keyswitch.log2_base")
        self.step = 2.0 ** -min(
            bits, tl.Ring.of(params).bits, int(params.settings.get("keyswitch.modulus_bits", 64))
        )
        # A compact switch copies its first words, and rounds only the others.
        self.first = params.integer("lwe.dimension") if params.flag("keyswitch.compact") else 0

    def apply(self, x: tl.Lwe, keys: tl.PublicKeys) -> tl.Lwe:
        mask = x.mask.copy()
        exact = x.ring.to_real(mask[:, self.first :])
        rounded = np.round(exact / self.step) * self.step
        mask[:, self.first :] = x.ring.from_real(rounded)
        return self.plain(x.with_mask(mask).shifted((rounded - exact).sum(axis=1) / 2), keys)

    def noise(self, profile: tl.KeyProfile) -> tl.Noise:
        words = self.params.integer("ring.degree") * self.params.integer("ring.rank") - self.first
        rounding = (self.step**2 - 4.0 ** -self.params.integer("torus_bits")) / 12
        saved = (profile.ring_weight(self.first) - words / 4) * rounding
        # The plain switch's tails, and its spread over keys, come from the errors that we change.
        return tl.Noise(self.plain.noise(profile).mean_square - saved)


def register(registry: tl.Registry) -> None:
    registry.add("compensated", CompensatedSwitch)
