"""A claim's settings, each with its tally so far."""

from dataclasses import dataclass, field, replace

from vscheck.claims.claim import Claim
from vscheck.claims.experiments import Experiment, Growth, Sample
from vscheck.claims.model import Point
from vscheck.evidence.evaluation.parameters import Unevaluable
from vscheck.evidence.evaluation.regime import as_text, parameters_of, unmet
from vscheck.evidence.randomness.drawing import setting_key
from vscheck.evidence.sampling.batches import Probe
from vscheck.evidence.sampling.statistics import Rule
from vscheck.evidence.sampling.tally import Tally
from vscheck.evidence.sampling.trials import model_of


@dataclass(eq=False)
class Cell:
    """One setting of one experiment. Only `sampled` cells decide a probability."""

    claim: Claim
    index: int
    point: Point
    horizon: int
    sampled: bool = False
    first_draw: int = 0
    traced: bool = False
    drawn: int = 0
    tally: Tally = field(default_factory=Tally)

    def __post_init__(self) -> None:
        self._require_distinct_names()
        setting_key(model_of(self.claim, self.index), self.point)  # So that a fault there is this claim's.
        self.unmet = unmet(self.claim, self.point)
        value, experiment = parameters_of(self.claim, self.point).value, self.experiment
        planted = experiment.planted if isinstance(experiment, Sample) else None
        inside = not self.unmet
        self.planted = float(value(planted)) if planted is not None and inside else None
        self.allowed = float(value(self.claim.failure)) if self.claim.failure is not None and inside else None
        if self.planted is not None and not 0 <= self.planted <= 1:
            raise Unevaluable(f"the planted event's probability is {self.planted:g}, and not from 0 to 1")
        if self.allowed is not None and not self.allowed >= 0:
            raise Unevaluable(f"the failure probability is negative or has no value at {as_text(self.point)}")

    def _require_distinct_names(self) -> None:
        """A witness holds the setting, the seed, the draw and the indices side by side."""
        reserved = {"seed", "draw", *(index.name for index in self.claim.bound_indices)}
        if taken := sorted(reserved.intersection(self.point)):
            raise Unevaluable(
                f"a parameter cannot be named {taken[0]}, which is an index or a word of a witness"
            )
        values = parameters_of(self.claim, self.point).point
        if hidden := sorted(model_of(self.claim, self.index).takes & set(values) - set(self.point)):
            raise Unevaluable(
                f"the model takes the constant {hidden[0]}, but gets only what its settings give"
            )
        for name, value in self.point.items():
            if values[name] != value:
                raise Unevaluable(
                    f"{name} is both a constant, {values[name]}, and a setting's parameter, {value}"
                )

    @property
    def experiment(self) -> Experiment:
        return self.claim.evidence[self.index]

    @property
    def grown(self) -> bool:
        return isinstance(self.experiment, Growth)

    def probe(self, draws: int) -> Probe:
        """The request that brings this cell up to so many draws."""
        wanted = range(self.first_draw + self.drawn, self.first_draw + max(draws, self.drawn))
        self.drawn += len(wanted)
        probe = Probe(
            self.claim.id, self.index, self.point, self.horizon, wanted, not self.unmet, traced=self.traced
        )
        # A searched setting has one draw, which says nothing of a control's rate.
        return (
            probe
            if self.sampled or self.grown or self.claim.failure is None
            else replace(probe, thorough=False)
        )

    def lower_bound(self, rule: Rule, failures: int) -> float:
        """Draws outside the hypotheses count as passes here, so the bound holds however the claim is read."""
        return rule.lower(failures, self.tally.count + self.tally.outside) * (
            1 if self.planted is None else self.planted
        )

    def upper_bound(self, rule: Rule) -> float:
        return rule.upper(self.tally.violations + self.tally.unsure, self.tally.count)

    def rejects(self, rule: Rule, failures: int) -> bool:
        return self.sampled and self.allowed is not None and self.lower_bound(rule, failures) > self.allowed

    @property
    def can_support(self) -> bool:
        return self.sampled and self.planted is None and self.tally.count > 0

    def is_open(self, rule: Rule) -> bool:
        """Whether its failure rate may be above what is allowed."""
        return self.can_support and self.allowed is not None and not self.upper_bound(rule) <= self.allowed
