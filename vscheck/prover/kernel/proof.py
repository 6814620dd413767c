"""A proof as a whole: the claims that it uses, its union bound, and the match with its own claim."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Add, Basic, Expr, Implies, Mul, Symbol
from sympy.logic.boolalg import Boolean

from vscheck.claims.claim import Claim
from vscheck.claims.language import Index, substitute
from vscheck.claims.model import Model
from vscheck.prover.kernel.context import Fact
from vscheck.prover.kernel.limits import passing_to_the_limit
from vscheck.prover.kernel.rules import Rules
from vscheck.prover.kernel.satisfy import require_satisfiable
from vscheck.prover.kernel.syntax import (
    ProofError,
    Witness,
    formulas_of,
    free_indices,
    meanings_in,
    opened,
    valued_everywhere,
)

Values = Mapping[Symbol, Any]


@dataclass(frozen=True)
class Theorem:
    """A claim that a proof may use: a proved one at its pinned constants, or a cited one as it was stated."""

    claim: Claim
    parameters: frozenset[Symbol]
    """The symbols on which its observables may depend. A use cannot give them other values."""
    model: Model | None
    """The model that it is true of, if it rests on a cited fact about one."""
    cites: tuple[str, ...]


class Facts(dict[str, Fact]):
    """The parts of a claim's conclusion, by name. As a reason, it stands for all of them."""

    def __missing__(self, name: str) -> Fact:
        raise ProofError(f"the claim has no part '{name}': it has {', '.join(map(repr, self))}")


def is_deterministic(*nodes: Basic) -> bool:
    """Whether the parameters alone settle the nodes' values."""
    hidden = [formulas_of(meaning) for meaning in meanings_in(*nodes)]
    return all(hidden) and not any(node.has(Witness) for node in sum(hidden, nodes))


class Proof(Rules):
    """What a claim's proof function is given. It returns the reasons from which the conclusion follows."""

    def __init__(self, claim: Claim, look_up: Callable[[Claim], Theorem]) -> None:
        super().__init__(claim)
        self._look_up = look_up
        self._model: Model | None = None
        self._inherited: dict[str, None] = {}
        self._has_union_bound = False
        self._example: Mapping[Any, Any] = {}

    def use(self, claim: Claim, *by: Any, at: Values | None = None) -> Any:
        """The conclusion of a proved or cited claim: a fact or, if its parts have names, facts by name.

        Its hypotheses must be among this claim's, or follow from `by`. `at` sets some of its variables.
        """
        if isinstance(claim, Claim) and claim.failure is not None:
            raise ProofError(f"{claim.id} may fail, so it comes in through union_bound")
        theorem, read = self._reading(claim, at or {})
        for hypothesis in theorem.claim.given:
            self._meet(theorem, hypothesis.name, read(hypothesis.formula), by)
        return self._conclusion(theorem, read, sympy.true)

    def union_bound(self, *events: Claim | tuple[Claim, Values], by: Any = (), name: str = "") -> list[Any]:
        """The conclusions of claims that may fail, each alone or with values for some of its variables.

        A free index in a cited claim makes one event for each of its values. The failure probabilities must
        add up to at most this claim's. A proof has one union bound, so no event can help to justify it.
        """
        own = self._claim
        if own.failure is None or self._has_union_bound:
            raise ProofError("a union bound needs fails_with_probability, and a proof has only one")
        if not is_deterministic(*(each.formula for each in own.given)):
            raise ProofError("a claim that may fail cannot have hypotheses about the data")
        pending, chances = [], []
        for claim, at in (event if isinstance(event, tuple) else (event, {}) for event in events):
            theorem, read = self._reading(claim, at)
            if theorem.claim.failure is None:
                raise ProofError(f"{claim.id} cannot fail, so it comes in through use")
            chosen = [self._term(value) for value in at.values()]
            hypotheses = [(each.name, read(each.formula)) for each in theorem.claim.given]
            chance = read(theorem.claim.failure)
            formulas = [formula for _, formula in hypotheses]
            if not is_deterministic(chance, *chosen, *formulas) or free_indices(chance, *chosen):
                raise ProofError(f"the event of {claim.id} must be fixed before the data is drawn")
            count, guard = _count(free_indices(read(theorem.claim.conclusion), *formulas), formulas)
            for label, formula in hypotheses:
                if formula != guard:
                    self._meet(theorem, label, formula, [by])
            pending.append((theorem, read, guard))
            chances.append(count * chance)
        if self._derive(self._formula(Add(*chances) <= own.failure), [by], name or "the union bound"):
            raise ProofError("the union bound rests on a supposition")
        self._has_union_bound = True
        if name:
            self._steps.append((name, sympy.Le(Add(*chances), own.failure, evaluate=False), "union bound"))
        return [self._conclusion(*each) for each in pending]

    def example(self, values: Mapping[Any, Any]) -> None:
        """Values of the parameters, and formulas for the observables, that meet the claim's hypotheses.

        A claim without a model needs this if no constant observables meet them.
        """
        self._example = values

    def _reading(self, claim: Claim, at: Values) -> tuple[Theorem, Callable[[Basic], Basic]]:
        """A claim's theorem, and the function that puts its formulas in this proof's terms."""
        theorem = self._look_up(claim)
        theirs, parameters = theorem.claim.values, set(theorem.parameters)
        for symbol in theirs.keys() & theorem.parameters:
            parameters |= theirs[symbol].free_symbols
            if self._values.get(symbol) != theirs[symbol]:
                raise ProofError(
                    f"{claim.id} is about observables that are defined with {symbol} = {theirs[symbol]}"
                )
        if theorem.model and theorem.model is not (self._model or self._claim.model or theorem.model):
            raise ProofError(f"{claim.id} is about another model")
        terms = {symbol: self._term(value) for symbol, value in at.items()}
        for symbol, term in terms.items():
            if not symbol.is_Symbol or isinstance(symbol, Index) or symbol in {*theirs, *parameters}:
                raise ProofError(
                    f"{symbol} is a constant of {claim.id} or a parameter of its data, so is fixed"
                )
            if symbol.is_integer and not term.is_integer:
                raise ProofError(f"{symbol} is an integer, and {term} is not known to be one")
            self._require_value(term)
        self._model = self._model or theorem.model
        self._trail.parameters |= theorem.parameters
        self._inherited |= dict.fromkeys(theorem.cites)
        if theorem.claim.proof is None:
            self._trail.cites_directly[claim.id] = None
        return theorem, lambda node: self._admit(substitute(substitute(node, theirs), terms))

    def _meet(self, theorem: Theorem, name: str, hypothesis: Boolean, by: Any) -> None:
        """Show a hypothesis of a claim in use, from this claim's own of the same name if it has one."""
        if hypothesis in self._hypotheses:
            self.given(hypothesis)
            return
        wanted = opened(hypothesis)
        stated = [fact for fact in self._reasons(by)[0] if fact.formula == wanted]
        namesakes = [each for each in self._claim.given if name and each.name == name]
        label = f"{name or hypothesis}, which {theorem.claim.id} needs"
        if self._derive(hypothesis, stated or namesakes or by, label):
            raise ProofError(f"{label}, rests on a supposition")

    def _conclusion(self, theorem: Theorem, read: Callable[[Basic], Basic], guard: Boolean) -> Any:
        parts: dict[str, Boolean] = {}
        for part in theorem.claim.parts:
            formula = opened(Implies(guard, read(part.formula)))
            self._defined.update(valued_everywhere(formula))
            parts[part.name] = parts.get(part.name, sympy.true) & formula
        facts = Facts({name: self._issue(formula, frozenset()) for name, formula in parts.items()})
        return facts[""] if list(facts) == [""] else facts

    def _finish(self, prove: Callable[[Proof], Any]) -> Theorem:
        """Run the proof, and match what it gives against the claim's own statement."""
        claim = self._claim
        values, hypotheses = list(self._values.values()), [each.formula for each in claim.given]
        failure = sympy.S.Zero if claim.failure is None else claim.failure
        if loose := free_indices(claim.conclusion, failure, *hypotheses, *values):
            raise ProofError(f"the index {loose.pop()} is free in the claim: bind it with for_all")
        if not is_deterministic(failure, *values):
            raise ProofError("a constant or a failure probability depends on the data")
        for symbol, value in self._values.items():
            self._admit_symbol(symbol)
            wrong_kind = value.is_real is False or (symbol.is_integer and not value.is_integer)
            if wrong_kind or isinstance(symbol, Index) or value.has(*self._values):
                raise ProofError(f"the constant {symbol} cannot be {value}")
        reasons = prove(self)
        reasons = () if reasons is None else reasons
        for part in claim.parts:
            mine = reasons[part.name] if isinstance(reasons, Mapping) and part.name in reasons else reasons
            label = f"the conclusion {part.name}".strip()
            if supposed := self._derive(self._formula(part), [mine], label):
                raise ProofError(f"{label} rests on the supposition {min(supposed, key=str)}")
        if not self._has_union_bound:
            self._derive(self._formula(failure >= 0), (), "that the failure probability is not negative")
        self._require_hypotheses_valued()
        cites = tuple(sorted(self._trail.cites_directly | self._inherited))
        if claim.model is None:
            if set(cites) - {passing_to_the_limit.id} and not is_deterministic(*hypotheses):
                raise ProofError(
                    "give the claim a model, to show that its hypotheses agree with what it cites"
                )
            found = require_satisfiable(list(map(self._formula, hypotheses)), self._values, self._example)
            self._trail.obligations |= dict.fromkeys(found)
        return Theorem(claim, frozenset(self._trail.parameters), self._model, cites)

    def _require_hypotheses_valued(self) -> None:
        """Each hypothesis's terms have values, given the other hypotheses."""
        used = dict(self._trail.hypotheses)
        facts = {hypothesis: self.given(hypothesis) for hypothesis in self._claim.given}
        for hypothesis in facts:
            others = [fact for other, fact in facts.items() if other != hypothesis]
            self._require_value(self._formula(hypothesis), others, inherit=False)
        self._trail.hypotheses = used


def _count(indices: set[Index], hypotheses: list[Boolean]) -> tuple[Expr, Boolean]:
    """How many events the free indices make, and the hypothesis i < j if it halves the pairs."""
    if any(index.counts_steps for index in indices):
        raise ProofError("a union bound over all steps has infinitely many events")
    sizes = {index: len(index.choices) or index.size for index in indices}
    for each in hypotheses:
        if isinstance(each, sympy.Lt) and all(
            side in indices and side.role == "example" for side in each.args
        ):
            first, second = each.args
            if first.size == second.size:
                sizes[second] = (second.size - 1) / 2
                return Mul(*sizes.values()), each
    return Mul(*sizes.values()), sympy.true
