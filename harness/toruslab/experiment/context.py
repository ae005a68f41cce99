"""What a function that `lab.compute` runs is given: the run's settings, keys, trials and timers."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from toruslab import _core
from toruslab.machine import Host
from toruslab.measure import Measurement
from toruslab.measure.peers import Entrant, race
from toruslab.measure.rounds import Laps
from toruslab.measure.trials import trials_per_call
from toruslab.parameters import ParameterSet
from toruslab.scheme.keys import Keys

_Label = TypeVar("_Label", bound=Hashable)


class Trials(NamedTuple):
    """Each has a row for each evaluation, and a column for each output digit."""

    outputs: NDArray[np.uint64]
    errors: NDArray[np.float64]
    """How far each phase is from the expected digit, as a fraction of the modulus."""


@dataclass(frozen=True)
class Context:
    """The first argument of a computed function. All of its keys follow from the run's seed."""

    seed: int
    samples: int
    threads: int
    kernel: str
    host: Host

    def keys(self, params: ParameterSet, *, allow_failures: bool = False) -> Keys:
        """Secret keys for the operations of `toruslab`."""
        threads, kernel = self.threads, self.kernel
        return Keys(
            params, self.seed, threads=threads, kernel=kernel, allow_failures=allow_failures
        )

    def make_keys(self, measurement: Measurement) -> float:
        """Makes its keys ahead of `trials`, frees all others, and returns the seconds it took."""
        technique = measurement.build()
        self._store.retain([key.identity for key in technique.keys])
        return technique.load_keys(self._store)

    def free_keys(self) -> None:
        """Frees the keys that `make_keys`, `trials` and the probes hold."""
        self._store.retain([])

    def trials(self, measurement: Measurement, inputs: Sequence[int] | None = None) -> Trials:
        """Evaluates `samples` random inputs on one key, or else the digits of `inputs` in turn."""
        self.make_keys(measurement)
        technique, store, threads = measurement.build(), self._store, self.threads
        step = trials_per_call(measurement, threads)
        if inputs is not None:
            calls = [_core.run_trials_on(technique, store, 0, inputs, threads=threads)]
        else:
            calls = [
                _core.run_trials(technique, store, i, min(step, self.samples - i), threads=threads)
                for i in range(0, self.samples, step)
            ]
        outputs, errors = zip(*((call.outputs, call.errors) for call in calls), strict=True)
        return Trials(np.concatenate(outputs), np.concatenate(errors))

    def alternate(self, entrants: Mapping[_Label, Entrant]) -> Laps[_Label]:
        """Times them in turn, for `samples` rounds after a warm-up.

        Each is a `Measurement`, a `Peer`, or a function that runs a round and returns its seconds.
        `timer_of` makes such a function from any call, and a `Program` starts a timer of your own.
        """
        return race(entrants, self.host, self.samples)

    @cached_property
    def _store(self) -> _core.KeyStore:
        return self.host.key_store(self.seed, self.kernel, self.threads)
