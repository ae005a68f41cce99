"""Whole AES-128 blocks, on NIST's known answers."""

from toruslab.experiment import Lab, Measurement, Table, not_run
from toruslab.measure.needs import evaluation_seconds

from ._vectors import FILES, encrypt_blocks, is_installed

SET = "lfbs25/ET_16_2048_corrected"
_ALL = 1000


def build(lab: Lab) -> Table:
    params = lab.params(SET)
    measurement = Measurement("aes", params)
    technique = measurement.build()
    most = lab.by_scale(smoke=1, quick=1, full=_ALL)
    table = Table(
        "AES-128 under an encrypted key",
        "NIST file",
        protocol=(
            f"On {SET}. The key and the block are encrypted nibble by nibble, the key schedule and "
            "all ten rounds run on ciphertexts, and only the result is decrypted and compared with "
            "the file's. The quick scale takes the first block of two files."
        ),
    )
    for name in FILES[: lab.by_scale(smoke=1, quick=2, full=len(FILES))]:
        if not is_installed():
            gap = not_run("this machine", "The package cryptography-vectors is not installed.")
            table.add(name, "Blocks", gap, "count")
            continue
        found = lab.compute(
            encrypt_blocks,
            params,
            name,
            most,
            seconds=min(most, 128) * evaluation_seconds(measurement),
            memory_bytes=sum(key.held_bytes for key in technique.keys) + (1 << 30),
        )
        table.add(name, "Blocks", found["blocks"], "count")
        table.add(name, "Wrong", found["wrong"], "count")
        table.add(name, "Largest error", found["largest_error"].log2(), "log2")
        table.add(name, "CPU time a block", found["cpu_seconds"], "s")
        table.add(name, "Rotations a block", technique.cost.operations["rotations"], "count")
        table.add(name, "Predicted failure", technique.predict().log2_failure, "log2")
    return table
