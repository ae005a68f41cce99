"""`toruslab export`"""

import json
import logging
import os
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import click

from toruslab.base.data import SHIPPED
from toruslab.base.errors import InputError
from toruslab.cli import _options
from toruslab.compare import tfhe_rs
from toruslab.compare.targets import LIBRARIES
from toruslab.parameters import ParameterSet
from toruslab.plugins import load_parameters
from toruslab.report.tfhe_rs import constant

# These give a variance to 9%, with 95% confidence.
_TRIALS = 1024
_TOLERANCE = 0.25

_log = logging.getLogger(__name__)


@click.command()
@click.option("--params", required=True, metavar="SET|FILE", help="The set.")
@_options.settings
@click.option(
    "--to", type=click.Choice([*LIBRARIES]), required=True, expose_value=False, help="The library."
)
@click.option("--carry-bits", default=0, help="So many of a digit's bits are the carry's.")
@click.option("--check", is_flag=True, help="Also build it with cargo, and measure its noise.")
def command(params: str, assignments: tuple[str, ...], carry_bits: int, check: bool) -> int:
    """Print a parameter set as a constant of another library."""
    loaded = load_parameters(params, assignments)
    source = constant(loaded, carry_bits)
    predicted = tfhe_rs.assess(loaded.settings).log2_failure
    if loaded.promise and not loaded.promise.is_kept_by(predicted):
        _log.warning(
            "lost_promise: in TFHE-rs it fails at 2^%.1f, not 2^%g. Search with --for tfhe-rs.",
            predicted,
            loaded.promise.log2_failure,
        )
    if check and (loaded["torus_bits"] == 32 or loaded.settings.get("input.sum") == "after-switch"):
        raise InputError("--check needs torus_bits = 64 and input.sum = before-switch.")
    click.echo(source, nl=False)
    return int(check and not _holds(source, loaded))


def _run(source: str, trials: int) -> dict[str, Any]:
    """What `examples/exported.rs` prints, when it is built with this source."""
    peer = SHIPPED / "peers/tfhe-rs"
    # Link-time optimisation would take minutes, and nothing is timed.
    build = "cargo rustc --release --locked --target-dir target --example exported -- -C lto=off"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "exported.rs"
        path.write_text(source, encoding="utf-8")
        try:
            subprocess.check_call(build.split(), cwd=peer, env=os.environ | {"EXPORTED": str(path)})
            printed = subprocess.check_output(
                [peer / "target/release/examples/exported", str(trials)]
            )
        except subprocess.CalledProcessError as error:
            raise click.ClickException("TFHE-rs did not build or run the constant.") from error
    return dict(json.loads(printed))


def _holds(source: str, params: ParameterSet) -> bool:
    """Whether TFHE-rs is right on every input, and has the noise that we predict."""
    trials = max(_TRIALS, params.integer("base"))
    found = _run(source, trials)
    _log.info("TFHE-rs was wrong in %d of %d trials, on every input.", found["wrong"], trials)
    output = tfhe_rs.assess(params.settings).output_variance
    switch = tfhe_rs.assess(params.settings, "keyswitch").output_variance
    holds = found["wrong"] == 0
    for name, place, variance in (
        ("output", "in an output", output),
        ("switched", "after the next key switch", output + switch),
    ):
        ratio = statistics.fmean(error**2 for error in found[name]) / variance
        _log.info("Its variance %s is %.2f times the predicted %.3g.", place, ratio, variance)
        holds &= abs(ratio - 1) <= _TOLERANCE
    return bool(holds)
