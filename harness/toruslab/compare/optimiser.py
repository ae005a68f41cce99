"""Finds the parameters with which one technique best evaluates one table."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from toruslab import _core
from toruslab.compare.search import REFUSED, Score, Search
from toruslab.compare.space import MAX_TABLE_SIZE, Point, Ranges, Space, searched_techniques
from toruslab.compare.speed import Speed
from toruslab.compare.tables import Function
from toruslab.compare.targets import Targets, rescaled_failure
from toruslab.errors import InputError, unknown_name
from toruslab.parameters import ParameterSet, SecurityClaim, Value
from toruslab.security import LINES, Bracket, bracket
from toruslab.units import format_size

Encoding = Literal["one ciphertext", "digits", "bits"]

KEY_SPREAD = 1.03
"""The average key's variance times this must meet the target, since real keys' weights vary."""

# A key twice as large must save 3.5% of the time. The predicted times are no finer than that.
_KEY_EXPONENT = 0.05
# Among keys of one size, the faster set wins.
_TIME_EXPONENT = 0.001
# These decide the encoding, so each value has a search of its own.
_ENCODING_KEYS = ("base", "table.encoding")
_PATIENCE = 5000
# A wider table is slow to plan, so its search starts from the optimum for a part of it.
_PILOT_BITS = 8
_PATIENCE_AFTER_PILOT = 60
# A thorough search gains less than this over a quick one.
_WORTH_A_CLOSER_LOOK = 1.3
_NO_KEY_LIMIT = 1 << 60


@dataclass(frozen=True)
class Winner:
    """A technique on a set. Every figure is predicted, for the average key."""

    technique: str
    params: ParameterSet
    table: tuple[int, ...]
    """As the technique takes it: repeated, to fill one ciphertext that wider outputs need."""
    encoding: Encoding
    seconds: float
    log2_failure: float
    key_bytes: int
    """In coefficient form."""
    held_key_bytes: int
    cost: float
    """What the objective minimises."""

    @property
    def rotation(self) -> str:
        return str(self.params["rotation.method"])

    @property
    def security(self) -> Bracket:
        return bracket(self.params.settings)


@dataclass(frozen=True)
class Excluded:
    technique: str
    rotation: str | None
    reason: str
    nearest: Targets | None = None
    """Targets that it can meet, if those given are too hard."""


class UnreachableError(InputError):
    """No set meets the targets. `nearest` holds targets that can be met, if any were found."""

    def __init__(self, message: str, nearest: Targets | None) -> None:
        super().__init__(message)
        self.nearest = nearest


def optimise(
    technique: str,
    function: Function | int,
    targets: Targets | None = None,
    *,
    pinned: Mapping[str, Value] | None = None,
    speed: Speed | None = None,
) -> Winner:
    """The best set by prediction, for a function or for a pseudo-random table of so many bits.

    The rotation is `cggi` unless `rotation.method` is pinned. Nothing is measured, and the result
    is the same on every machine unless `speed` is calibrated. Raises UnreachableError.
    """
    function = Function.random(function) if isinstance(function, int) else function
    ranges = {key: [value] for key, value in (pinned or {}).items()}
    optimiser = Optimiser(technique, function, targets or Targets(), speed or Speed(), ranges)
    [rotation] = ranges.get("rotation.method", ["cggi"])
    winners, excluded = optimiser.winners([str(rotation)])
    if not winners:
        raise UnreachableError(f"{technique} {excluded[0].reason}", excluded[0].nearest)
    return min(winners, key=lambda winner: winner.cost)


@dataclass(frozen=True)
class _Attempt:
    search: Search
    space: Space
    point: Point

    @property
    def score(self) -> Score:
        return self.search.score(self.point)

    def again(self) -> "_Attempt":
        return replace(self, point=self.search.minimise(self.point))


class Optimiser:
    """`ranges` replace those of the search. `variance_ratio` scales the model's variances."""

    def __init__(
        self,
        technique: str,
        function: Function,
        targets: Targets,
        speed: Speed,
        ranges: Ranges | None = None,
        *,
        threads: int = 1,
        variance_ratio: float = 1,
    ) -> None:
        known = [entry.name for entry in _core.techniques()]
        if technique not in known:
            raise unknown_name("technique", technique, known)
        self._technique, self._function, self._targets = technique, function, targets
        self._speed, self._ranges, self._threads = speed, dict(ranges or {}), threads
        self._variance_ratio = variance_ratio
        self._bound = rescaled_failure(targets.log2_failure, 1 / (KEY_SPREAD * variance_ratio), 1)
        self._declared = Space(technique, targets.security, {}).ranges({})
        self.in_digits = "base" in self._declared
        self._table = function.table
        if not self.in_digits and 1 << function.bits <= MAX_TABLE_SIZE:
            self._table *= 1 << (function.bits - function.input_bits)
        self._assessor = _core.Assessor(technique, self._table)
        self._refusals: dict[Value, str] = {}

    def fixed(self, settings: Mapping[str, Value]) -> Point:
        """The further settings that follow from the table and the targets."""
        function, norm = self._function, self._targets.input_norm
        fixed: Point = {"input.norm": float(norm)} if norm != 1 else {}
        if not self.in_digits:
            return fixed | {"base": 1 << function.bits}
        # A whole output must be as wide as the input that it may become.
        whole = settings.get("table.encoding") == "whole"
        return fixed | {
            "table.input_bits": function.input_bits,
            "table.output_bits": function.bits if whole else function.output_bits,
        }

    def winners(self, rotations: Sequence[str]) -> tuple[list[Winner], list[Excluded]]:
        """The best set for each rotation and encoding, and why other rotations have none."""
        if reason := self._obstacle():
            return [], [Excluded(self._technique, None, reason)]
        attempts = self._attempts(rotations)
        best = min(attempt.score for attempt in attempts)
        if 0 < best.excess < math.inf:
            attempts += self._from_the_smallest_keys(rotations[0])
        winners = [self._winner(attempt) for attempt in attempts if attempt.score.excess <= 0]
        excluded = [
            self._explain(rotation, attempts)
            for rotation in rotations
            if all(winner.rotation != rotation for winner in winners)
        ]
        return winners, excluded

    def improve(self, winner: Winner) -> Winner | None:
        """Searches again from `winner`, with its rotation and encoding."""
        start = dict(winner.params.given)
        kept = {key: start[key] for key in ("rotation.method", *_ENCODING_KEYS) if key in start}
        attempt = self._attempt(kept, start).again()
        return self._winner(attempt) if attempt.score.excess <= 0 else None

    def by_trying_everything(self) -> Winner | None:
        """What the search should find. Only for `ranges` that leave few sets."""
        space = Space(self._technique, self._targets.security, self._ranges)
        best = min(space.everything(), key=lambda point: self._score(space, point).rank)
        settings = space.settings(best) | self.fixed(best)
        return self.on(self._named(settings)) if self._score(space, best).excess <= 0 else None

    def on(self, params: ParameterSet) -> Winner:
        """The figures for a given set. Raises ParameterError if it cannot serve."""
        settings = dict(params.settings)
        found = self._assess(settings)
        seconds, cost = self._cost(settings, found)
        return Winner(
            self._technique,
            params,
            self._table,
            _encoding(found),
            seconds,
            found.log2_failure,
            found.coefficient_bytes,
            found.held_bytes,
            cost,
        )

    def _obstacle(self) -> str | None:
        if self._technique not in searched_techniques():
            return "has no search rule, so it takes no part in comparisons."
        if not self.in_digits and 1 << self._function.bits > MAX_TABLE_SIZE // 16:
            return (
                f"holds a whole number in one ciphertext, and {self._function.bits} bits need an "
                f"accumulator longer than the {MAX_TABLE_SIZE} coefficients that are searched."
            )
        return None

    def _attempts(self, rotations: Sequence[str]) -> list[_Attempt]:
        """Quick searches find each encoding's base and try the rotations. The best are refined."""
        if self.in_digits and self._function.input_bits > _PILOT_BITS:
            return self._attempts_after_pilot(rotations)
        groups = []
        for seed in self._seeds(rotations[0]).values():
            variant = {key: seed.point[key] for key in _ENCODING_KEYS if key in seed.point}
            others = (
                self._attempt(variant | {"rotation.method": rotation}, seed.point)
                for rotation in rotations[1:]
            )
            groups.append([seed, *others])
        least = min(attempt.score.rank for group in groups for attempt in group)
        attempts = []
        for group in groups:
            for attempt in group:
                inside = self._is_inside_fit(attempt)
                rivals = [one.score.rank for one in group if self._is_inside_fit(one) >= inside]
                close = attempt.score.cost < _WORTH_A_CLOSER_LOOK * min(rivals)[1]
                matters = attempt.score.cost < 4 * least[1]
                attempts.append(attempt.again() if close and matters else attempt)
        return attempts

    def _from_the_smallest_keys(self, rotation: str) -> list[_Attempt]:
        """A start for a tight limit on keys, or else the size that the failure rate needs."""
        relaxed = replace(self._targets, max_key_bytes=_NO_KEY_LIMIT, objective="key-size")
        attempts = self._like(self._function, relaxed)._attempts([rotation])
        smallest = min(attempts, key=lambda attempt: attempt.score.rank)
        if smallest.score.excess > 0:
            return []
        attempt = replace(smallest, search=self._search(smallest.space))
        return [attempt.again() if attempt.score.excess <= 0 else attempt]

    def _seeds(self, rotation: str) -> dict[Encoding, _Attempt]:
        """The best base for each encoding."""
        seeds: dict[Encoding, _Attempt] = {}
        start: Point = {}
        finished = set()
        for variant in self._variants():
            group = _group(variant)
            if group in finished:
                continue
            attempt = self._attempt(variant | {"rotation.method": rotation}, start)
            if attempt.score.excess <= 0:
                start = attempt.point
            if group not in seeds or attempt.score.rank < seeds[group].score.rank:
                seeds[group] = attempt
            elif seeds[group].score.excess <= 0 and (
                attempt.score.excess > 0 or attempt.score.cost > 1.5 * seeds[group].score.cost
            ):
                finished.add(group)
        return seeds

    def _attempts_after_pilot(self, rotations: Sequence[str]) -> list[_Attempt]:
        """Fits to the whole table what is best, in each base, for its first entries."""
        function = self._function
        part = replace(function, table=function.table[:: len(function.table) >> _PILOT_BITS])
        pilot = self._like(part, self._targets)
        seeds: dict[Encoding, tuple[Point, _Attempt]] = {}
        start: Point = {}
        for variant in self._variants():
            chosen = variant | {"rotation.method": rotations[0]}
            trial = pilot._attempt(chosen, start)
            start = trial.point if trial.score.excess <= 0 else start
            seed = seeds.get(_group(variant))
            space = self._space(chosen)
            if seed and self._score(space, trial.point).cost > seed[1].score.cost:
                continue
            attempt = self._attempt(chosen, trial.again().point)
            if not seed or attempt.score.rank < seed[1].score.rank:
                seeds[_group(variant)] = variant, attempt
        attempts = []
        for variant, seeded in seeds.values():
            attempts.append(seeded)
            for rotation in rotations[1:]:
                chosen = variant | {"rotation.method": rotation}
                attempts.append(self._attempt(chosen, pilot._attempt(chosen, seeded.point).point))
        return attempts

    def _variants(self) -> Iterable[Point]:
        ranges = {**self._declared, **self._ranges}
        keys = [key for key in _ENCODING_KEYS if key in self._declared]
        variants = [
            dict(zip(keys, values, strict=True))
            for values in itertools.product(*(ranges[key] for key in keys))
        ]
        # With one digit, a method for digits is only a plain bootstrap.
        several = [one for one in variants if int(one.get("base", 1)) < 1 << self._function.bits]
        return several or variants[:1]

    def _space(self, chosen: Point) -> Space:
        ranges = self._ranges | {key: [value] for key, value in chosen.items()}
        return Space(self._technique, self._targets.security, ranges)

    def _search(self, space: Space) -> Search:
        wide = self.in_digits and self._function.input_bits > _PILOT_BITS
        patience = _PATIENCE_AFTER_PILOT if wide else _PATIENCE
        return Search(space, lambda point: self._score(space, point), patience)

    def _attempt(self, chosen: Point, start: Point) -> _Attempt:
        space = self._space(chosen)
        search = self._search(space)
        if not start and not self.in_digits:
            start = {"rotation.extension": max(0, self._function.bits - 4)}
        return _Attempt(search, space, search.minimise(start, thorough=False))

    def _like(self, function: Function, targets: Targets) -> "Optimiser":
        return Optimiser(
            self._technique,
            function,
            targets,
            self._speed,
            self._ranges,
            threads=self._threads,
            variance_ratio=self._variance_ratio,
        )

    def _assess(self, settings: Point) -> _core.Assessment:
        found = self._assessor.assess(settings)
        if math.isnan(found.log2_failure):
            raise _core.ParameterError("no_model: it predicts no failure rate.")
        if not found.chains:
            raise _core.ParameterError(
                "no_chain: its outputs differ from its inputs in encoding or key."
            )
        needed = min(1, self._targets.input_norm**2 * found.output_variance)
        if found.input_variance < 0.99 * needed:
            raise _core.ParameterError(
                "no_chain: its outputs are noisier than the inputs that it is built for."
            )
        return found

    def _score(self, space: Space, point: Point) -> Score:
        if int(point["ring.degree"]) << int(point["rotation.extension"]) > MAX_TABLE_SIZE:
            return REFUSED
        settings = space.settings(point) | self.fixed(point)
        try:
            found = self._assess(settings)
        except _core.ParameterError as error:
            self._refusals.setdefault(point["rotation.method"], str(error))
            return REFUSED
        # Where failure is nearly certain its rate says little, but the noise still shows the way.
        strength = min(-found.log2_failure, 1e12)
        if strength >= 0.5:
            excess = math.log(-self._bound / strength)
        else:
            drowned = math.log1p(found.decisive_variance / found.margin**2)
            excess = math.log(-2 * self._bound) + (1 - 2 * strength) * (1 + drowned)
        size = max(found.coefficient_bytes, found.held_bytes, 1)
        if (oversize := math.log(size / self._targets.max_key_bytes)) > 0:
            excess = max(excess, 0) + oversize
        return Score(excess, self._cost(settings, found)[1])

    def _cost(self, settings: Point, found: _core.Assessment) -> tuple[float, float]:
        """The latency, and what is minimised."""
        objective, size = self._targets.objective, max(found.coefficient_bytes, 1)
        latency = seconds = self._speed.seconds(settings, found, self._threads) + 1e-6
        if objective == "key-size":
            return latency, size * seconds**_TIME_EXPONENT
        if objective == "throughput":
            seconds = self._speed.seconds(settings, found, self._threads, batched=True) + 1e-6
        return latency, seconds * size**_KEY_EXPONENT

    def _is_inside_fit(self, attempt: _Attempt) -> bool:
        return bracket(attempt.space.settings(attempt.point)).inside_fit

    def _winner(self, attempt: _Attempt) -> Winner:
        return self.on(
            self._named(attempt.space.settings(attempt.point) | self.fixed(attempt.point))
        )

    def _named(self, settings: Point) -> ParameterSet:
        bits, reached = self._targets.security, bracket(settings)
        claim = None
        if reached.inside_fit and (reached.reached or 0) >= bits and (date := LINES[bits].date):
            source = "Concrete's fit of the lattice estimator"
            claim = SecurityClaim(bits=bits, source=source, date=date)
        return ParameterSet(
            f"{self._technique}-{settings['rotation.method']}",
            settings,
            f"Optimised for {self._technique}: {self._targets}",
            security=claim,
        )

    def _explain(self, rotation: str, attempts: Sequence[_Attempt]) -> Excluded:
        """Prefers a set that misses only the limit on keys."""
        own = [
            self._winner(attempt)
            for attempt in attempts
            if attempt.point["rotation.method"] == rotation and attempt.score != REFUSED
        ]
        if not own:
            reason = f"refuses every set, as with {self._refusals.get(rotation, 'no room')}"
            return Excluded(self._technique, rotation, reason)
        targets = self._targets
        nearest = min(own, key=lambda one: (max(one.log2_failure, self._bound), one.key_bytes))
        size = max(nearest.key_bytes, nearest.held_key_bytes)
        needs = []
        if nearest.log2_failure > self._bound:
            # With a little room, so that another search is sure to get as far.
            reach = rescaled_failure(nearest.log2_failure, KEY_SPREAD**2, 1)
            if reach > -1:
                reason = "fails about as often as not, on every set that was tried."
                return Excluded(self._technique, rotation, reason)
            targets = replace(targets, log2_failure=math.ceil(reach))
            needs.append(f"a failure rate of 2^{targets.log2_failure}")
        if size > targets.max_key_bytes:
            targets = replace(targets, max_key_bytes=math.ceil(size / 2**20) << 20)
            needs.append(f"keys of {format_size(targets.max_key_bytes)}")
        reason = f"gets no nearer than {' with '.join(needs)}."
        return Excluded(self._technique, rotation, reason, targets)


def _group(variant: Point) -> Encoding:
    if variant.get("table.encoding") == "whole" or "base" not in variant:
        return "one ciphertext"
    return "bits" if variant["base"] == 2 else "digits"


def _encoding(found: _core.Assessment) -> Encoding:
    if found.input.digits == found.output.digits == 1:
        return "one ciphertext"
    return "bits" if found.input.base == 2 else "digits"
