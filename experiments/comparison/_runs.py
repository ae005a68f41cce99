"""The searches and their measurements, which run in a job through `lab.compute`."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from toruslab import compare, intervals, peers, security
from toruslab.compare import Effort, Function, Speed, Targets, UnreachableError, Winner, optimise
from toruslab.compare.optimiser import Optimiser
from toruslab.compare.space import rotations, searched_techniques
from toruslab.compare.verification import Verifier
from toruslab.experiment import Context, Lab, ParameterSet
from toruslab.intervals import Estimate
from toruslab.measure import Measurement, paired_ratio

Results = dict[str, Estimate | float]

MEMORY_BYTES = 4 << 30

_SOURCES = (Path(security.__file__), *sorted(Path(compare.__file__).parent.glob("*.py")))
OPTIMISER = hashlib.sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:8]
"""The last argument of each function here, so that it runs again when the optimiser changes."""


def techniques(lab: Lab) -> list[str]:
    return ["ks-pbs", "tree"] if lab.scale == "smoke" else sorted(searched_techniques())


def best_times(
    context: Context, names: Sequence[str], bits: int, seconds: float, reduced: bool, _: str
) -> Results:
    """Each technique's best inside the security fit, and the best of all. 0 where there is none."""
    effort = Effort(seconds, seed=context.seed, kernel=context.kernel, calibrate=not reduced)
    results: Results = dict.fromkeys([*names, "any key"], 0)
    try:
        rows = compare.compare(
            Function.random(bits),
            Targets(),
            effort,
            techniques=names,
            rotations=["cggi"] * reduced,
            host=context.host,
        ).rows
    except UnreachableError:
        return results
    for row in reversed(rows):
        results["any key"] = row["seconds"]
        if row.winner.security.inside_fit:
            results[row.winner.technique] = row["seconds"]
    return results


def checked(
    context: Context,
    technique: str,
    bits: int,
    log2_failure: float,
    trials: int,
    timed: bool,
    _: str,
) -> Results:
    """The metrics of one technique's winner under `cggi`."""
    targets = Targets(log2_failure)
    speed = Speed(context.host, context.kernel) if timed else Speed()
    winner = optimise(technique, bits, targets, speed=speed)
    verifier = Verifier(context.host, context.seed, context.threads, context.kernel)
    check = verifier.check(winner, 0, trials)
    metrics = verifier.rows([check], targets, 10)[0].record.metrics if timed else check.metrics
    return {**metrics, "ratio": check.variance_ratio}


def race(
    context: Context, peer: ParameterSet, names: Sequence[str], bits: int, with_peer: bool, _: str
) -> Results:
    """Our best sets inside the fit at 2^-128, in turn with TFHE-rs's bootstrap on random keys."""
    function, speed = Function.random(bits), Speed(context.host, context.kernel)

    def best(norm: float, encodings: Sequence[str]) -> Winner:
        targets = Targets(-128, input_norm=norm)
        found = [
            winner
            for name in names
            for winner in Optimiser(name, function, targets, speed).winners(rotations())[0]
            if winner.encoding in encodings and winner.security.inside_fit
        ]
        return min(found, key=lambda winner: winner.seconds)

    winners = {
        "any": best(1, ("one ciphertext", "digits", "bits")),
        "whole": best(float(peer["input.norm"]), ("one ciphertext",)),
    }
    verifier = Verifier(context.host, context.seed, 1, context.kernel)
    results: Results = {}
    contenders: dict[str, Measurement | peers.Peer] = {}
    for label, winner in winners.items():
        check = verifier.check(winner, 5, None)
        contenders[label] = check.measurement
        results |= {f"{label}.{name}": metric for name, metric in check.metrics.items()}
        results[f"{label}.technique"] = names.index(winner.technique)
        results[f"{label}.rotation"] = rotations().index(winner.rotation)
    if with_peer:
        contenders["peer"] = peers.Peer("ks-pbs", peer, random_keys=True, kernel=context.kernel)
    seconds = peers.race(contenders, context.host, context.samples)
    for label, rounds in seconds.items():
        results[f"{label}.seconds"] = intervals.median(rounds)
        if with_peer:
            results[f"{label}.speedup"] = paired_ratio(seconds["peer"], rounds)
    return results
