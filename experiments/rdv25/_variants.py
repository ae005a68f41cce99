"""Where the mean is compensated, and the best parameters for each choice."""

from toruslab.compare import Speed, optimise
from toruslab.experiment import Context

VARIANTS = {
    "nowhere": {"modswitch.method": "nearest", "keyswitch.method": "multiply"},
    "modulus switch": {"modswitch.method": "centred", "keyswitch.method": "multiply"},
    "key switch": {"modswitch.method": "nearest", "keyswitch.method": "compensated"},
    "both": {"modswitch.method": "centred", "keyswitch.method": "compensated"},
}


def best_set(context: Context, bits: int, variant: str) -> dict[str, float]:
    winner = optimise("ks-pbs", bits, pinned=VARIANTS[variant], speed=Speed(charge_python=False))
    return {"predicted_seconds": winner.seconds, "key_bytes": winner.key_bytes}
