"""What an experiment is written with. See docs/adding-a-paper.md.

An experiment is a module `experiments/<paper>/<item>.py` with one function:

    def build(lab: Lab) -> Table:
        params = lab.params("lmss23/tfhe")
        seconds = lab.time({name: Measurement(name, params) for name in ("pbs", "gate")})
        table = Table("A gate")
        table.add("TFHE", "time", seconds["gate"], "ms", id="lmss23/results/tfhe/bootstrap")
        table.add("TFHE", "in the rotation", seconds["pbs"] / seconds["gate"], "%")
        return table
"""

from toruslab.experiment.computation import Context
from toruslab.experiment.figures import Figure, Panel
from toruslab.experiment.lab import Lab
from toruslab.experiment.spqlios import add_ratio, missing_spqlios, time_with_spqlios
from toruslab.experiment.tables import Reason, Scatter, Table
from toruslab.experiment.values import Check, Value, combine, largest, not_run, smallest
from toruslab.measure import Measurement
from toruslab.parameters import ParameterSet

__all__ = [
    "Check",
    "Context",
    "Figure",
    "Lab",
    "Measurement",
    "Panel",
    "ParameterSet",
    "Reason",
    "Scatter",
    "Table",
    "Value",
    "add_ratio",
    "combine",
    "largest",
    "missing_spqlios",
    "not_run",
    "smallest",
    "time_with_spqlios",
]
