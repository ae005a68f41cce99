"""An entrant for tables of up to 4 bits: a key switch and a bootstrap on TFHE-rs's default set.

docs/suite.md defines the protocol. Each method below answers the request of its name. Standard
output is for the answers alone, so log to standard error, whose last 16 KiB the harness keeps in
its folder `logs`. The process is suspended while other entrants have their turn.
"""

import json
import sys
from typing import Any

import toruslab as tl


class Entrant:
    def offer(self, task: dict[str, Any]) -> dict[str, Any]:
        """Names up to four variants, or declines with a reason.

        `lut4` and `lut4-single` share one race, under the shorter name. If no variant is in one
        ciphertext, a `reason` beside the variants can say why.
        """
        if task["kind"] != "table" or task["bits"] > 4:
            return {"variants": [], "reason": "It has only tables of up to 4 bits."}
        return {"variants": [{"name": "plain", "encoding": "one ciphertext"}]}

    def setup(self, task: dict[str, Any], variant: str) -> dict[str, Any]:
        """Does the untimed work on the table, and returns the statement.

        To be ranked, a row needs a claim or an estimate, both of its security and of its failure
        rate. `claims` holds what the library's authors or its optimiser promise for a whole
        evaluation; leave out what they do not promise.

        `model` gives both estimates, if a technique of toruslab (docs/techniques.md) on some set
        (docs/formats.md) has the same noise. Its `params` have dotted keys such as "lwe.dimension",
        and the harness multiplies their "input.norm" by the task's norm.

        For an estimate of security alone, list each secret key under `secrets`, as in
            {"distribution": "binary", "dimension": 918, "modulus_bits": 64, "log2_sigma": -19.8}
        The distribution is "binary", "ternary" or "gaussian". A ring key's dimension is its degree
        times its rank. `log2_sigma` is log2 of the least standard deviation of any error under
        that key, as a fraction of the modulus.
        """
        changes = {"base": 2 ** task["bits"], "input.norm": 1}
        self.params = tl.load_parameters("libraries/tfhe_rs").with_settings(changes)
        self.table = tl.Technique.named("ks-pbs", self.params, task["table"])
        return {
            "method": "a key switch and a bootstrap",
            "claims": {"security": 132, "log2_failure": -129.5},
            "model": {"technique": "ks-pbs", "params": dict(self.params.settings)},
        }

    def keygen(self) -> dict[str, Any]:
        """Is timed. The size is that of all evaluation keys, as the evaluation reads them."""
        self.secret = tl.Keys(self.params)
        self.public = self.secret.public(self.table)
        return {"key_bytes": sum(key.held_bytes for key in self.table.key_sizes)}

    def encrypt(self, inputs: list[int]) -> dict[str, Any]:
        """Replaces the ciphertexts. A table has one input, except in the task `throughput`."""
        self.held = self.secret.encrypt(inputs, self.table.input)
        return {}

    def evaluate(self, times: int) -> dict[str, Any]:
        """Is timed. Each output is the next input, which checks that it is fit to be one."""
        for _ in range(times):
            self.held = self.table(self.held, self.public)
        return {}

    def decrypt(self) -> dict[str, Any]:
        """The harness checks every output, and a wrong one ends the row."""
        return {"outputs": self.secret.decrypt(self.held, self.table.output).tolist()}


entrant = Entrant()
for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps(getattr(entrant, request.pop("do"))(**request)), flush=True)
