"""The memory of one evaluation. A job of its own has no freed memory to hide it in."""

from toruslab import _core
from toruslab.experiment import Context, ParameterSet
from toruslab.measure.sizes import peak_memory_bytes


def working_memory(context: Context, params: ParameterSet) -> dict[str, float]:
    technique = _core.Technique("lfbs", params.checked())
    _core.run_trials(technique, _core.KeyStore(context.seed, kernel=context.kernel), 0, 1)
    return {"bytes": peak_memory_bytes() - sum(key.held_bytes for key in technique.keys)}
