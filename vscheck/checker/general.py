"""The rules for problems with binders, sequences, vectors or random names. To add one, list it here.

This module is imported when one of them is needed, so that a scalar claim starts quickly.
"""

from collections.abc import Callable, Iterable

from vscheck.checker.expectations import steps as expectations
from vscheck.checker.expectations.mean_square import mean_square
from vscheck.checker.expectations.outcomes import outcomes
from vscheck.checker.problem import Premise, Specialised
from vscheck.checker.rules import naming
from vscheck.checker.sequences import steps as sequences
from vscheck.checker.sequences import unrolling
from vscheck.checker.sequences.abbreviation import abbreviate
from vscheck.checker.vectors import steps as vectors
from vscheck.checker.vectors.coordinates import coordinates
from vscheck.checker.vectors.interpolation import interpolate
from vscheck.checker.vectors.line import line

# Each is sound for any problem. Together they bring it down to a scalar one.
GENERAL_STEPS: dict[str, Callable[..., Iterable[Premise]]] = {
    "name": naming.name,
    "clash": sequences.clash,
    "tidy": sequences.tidy,
    "instance": sequences.instance,
    "induction": sequences.induction,
    "split": sequences.split,
    "empty": sequences.empty,
    "reindex": sequences.reindex,
    "expectation": expectations.expectation,
    "cauchy_schwarz": expectations.cauchy_schwarz,
    "mean_square": mean_square,
    "axioms": vectors.axioms,
    "segment": vectors.segment,
    "expand": vectors.expand,
    "squares": vectors.squares,
    "abbreviate": abbreviate,
    "termwise": sequences.termwise,
    "summed": sequences.summed,
    "correlated": sequences.correlated,
    "power": sequences.power,
    "series": sequences.series,
    "evaluate": unrolling.evaluate,
}

# Steps in the other direction: each is a function of a problem and hints, and a solution of the problem that
# it gives shows that the first has one. A chain of them ends in a point or a crossing of a scalar problem.
SPECIALISATIONS: dict[str, Callable[..., Specialised]] = {
    "outcomes": outcomes,
    "interpolate": interpolate,
    "coordinates": coordinates,
    "line": line,
    "substitute": unrolling.substitute,
    "choose": unrolling.choose,
    "unroll": unrolling.unroll,
    "compute": unrolling.compute,
    "suffices": unrolling.suffices,
}
