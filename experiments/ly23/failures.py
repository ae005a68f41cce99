"""Not in the paper: failures on an 8-bit table at degree 1024, beside section 3.5's bound."""

from toruslab.experiment import Lab, Table

from ._bounds import Bounds
from ._chains import count_failures
from ._noise import compute_on_keys


def build(lab: Lab) -> Table:
    table = Table(
        "Failures of an 8-bit table on set I1",
        "ν",
        protocol=(
            "A half-domain bootstrap of a random permutation, and a key switch. One chain starts "
            "at each of its inputs, and every trial's input is the output of a bootstrap. The "
            "bound is the paper's, and the model is ours for our key."
        ),
    )
    base = lab.by_scale(smoke=16, quick=256, full=256)
    links = lab.by_scale(smoke=[2, 1], quick=[2, 0, 1, 1, 0], full=[128] * 5)
    params = lab.params("ly23/I1", {"base": base})
    rotations = base * (1 + sum(count << extension for extension, count in enumerate(links)))
    counted = compute_on_keys(lab, count_failures, params, links, samples=1, rotations=rotations)
    for extension, count in enumerate(links):
        row = str(extension)
        bounds = Bounds(params.with_settings({"rotation.extension": extension}))
        table.add(row, "Bound", bounds.half_domain_failure(bounds.bootstrap), "%")
        table.add(row, "Model", counted[f"predicted_{extension}"], "%")
        if count:
            table.add(row, "Measured", counted[f"rate_{extension}"], "%")
            table.add(row, "Wrong", counted[f"wrong_{extension}"], "count")
            table.add(row, "Trials", count * base, "count")
    return table
