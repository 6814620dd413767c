"""The facts of one proof, and the one way to a new fact that needs a solver."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from types import MappingProxyType
from typing import Any

import sympy
from sympy import And, Basic, Eq, Expr, Implies, Symbol
from sympy.logic.boolalg import Boolean

from vscheck.checker.kernel.arithmetic import ScalarSteps, normal
from vscheck.checker.kernel.syntax import (
    ProofError,
    Witness,
    atoms_of,
    conditions,
    conjuncts,
    free_indices,
    in_range,
    is_linear,
    opened,
    require_well_founded,
)
from vscheck.claims.claim import Claim, Named
from vscheck.claims.model import exact
from vscheck.expressions.language import (
    Index,
    Observable,
    as_formula,
    formulas_of,
    is_observable,
    observables_behind,
    observables_in,
    put,
    unfolded,
)

Terms = Mapping[Symbol, Expr]
_NO_TERMS: Terms = MappingProxyType({})


@dataclass(frozen=True, eq=False)
class NamedStep:
    """A step that a report shows."""

    name: str
    shown: Boolean
    rule: str
    suppositions: frozenset[Boolean]
    by: frozenset[Ground]


Ground = Named | NamedStep | str
"""What a fact rests on: a hypothesis, a named step, or the id of a claim."""


@dataclass(frozen=True, eq=False)
class Fact:
    """At every value of the free indices: if the suppositions hold, the formula has a value and is true.

    A fact counts only in the proof that issued it, so making one by hand achieves nothing.

    >>> from vscheck import Claim, at_every_step, check, observable, t
    >>> y = observable("y", t)
    >>> falls = at_every_step(y(t + 1) <= y(t))
    >>> def proof(p):
    ...     fact = p.given(falls)
    ...     return [fact.at(t=0), fact.at(t=1)]
    >>> print(check(Claim("two-steps", given=falls, holds=y(2) <= y(0), proof=proof)).claims[0].verdict)
    proved
    """

    formula: Boolean
    suppositions: frozenset[Boolean]
    derivation: Derivation = field(repr=False)
    by: frozenset[Ground] = field(default=frozenset(), repr=False)

    def at(self, values: Mapping[Index, Any] | None = None, /, **by_name: Any) -> Fact:
        """The fact at other indices, as in `fact.at(i=j, t=t + 1)`.

        If a term may be out of range, as t − 1 may, the new fact holds only where it is not.
        """
        return self.derivation._instance(self, values or {}, by_name)


@dataclass
class Dependencies:
    """What a proof as a whole rests on."""

    hypotheses: set[Named] = field(default_factory=set)
    cites_directly: dict[str, None] = field(default_factory=dict)
    inherited: dict[str, None] = field(default_factory=dict)
    """The cited facts that come with the claims in use."""
    parameters: set[Symbol] = field(default_factory=set)
    """The symbols on which an observable or a range depends without showing it."""
    levels: set[Symbol] = field(default_factory=set)
    """The symbols on which the level of a cited fact about data depends."""
    readings: list[tuple[Claim, Terms]] = field(default_factory=list)
    """Each use of a claim, with what its constants and variables stood for. Citations are tested so."""


class Derivation:
    """`_grounds` gathers what the step under way relies on, and the fact that it issues takes them over.

    Whatever is kept for later steps is kept with its grounds, so that those steps inherit them.
    """

    def __init__(self, claim: Claim, arithmetic: ScalarSteps) -> None:
        self._arithmetic = arithmetic
        self._claim, self._values, self._needs = claim, claim.values, Dependencies()
        self._grounds: set[Ground] = set()
        self._issued: set[Fact] = set()
        self._met: set[Basic | Observable] = set()
        self._defined: dict[Observable, set[Ground]] = {}
        self._inhabited: dict[Index, set[Ground]] = {}
        self._first_seen: dict[Observable, tuple[Expr, ...]] = {}
        self._settled: dict[Boolean, set[Ground]] = {sympy.true: set()}
        self._known: dict[Boolean, frozenset[Ground]] = {}
        self._hypotheses: dict[Boolean, Named] = {}
        self._simple: list[Boolean] = []

    def _read_hypotheses(self) -> None:
        for named in self._claim.given:
            whole = put(named.formula, self._values)
            self._hypotheses |= dict.fromkeys((whole, *conjuncts(whole)), named)
        self._simple = list(filter(is_linear, self._hypotheses))

    def given(self, hypothesis: Named | Boolean) -> Fact:
        """One of the claim's own hypotheses, as a fact.

        >>> from vscheck import Claim, check, reals
        >>> (a,) = reals("a")
        >>> check(Claim("it", given=a**3 > 1, holds=a > 1, proof=lambda p: p.given(a**3 > 1))).ok
        True
        """
        formula = self._formula(hypothesis)
        if formula not in self._hypotheses:
            label = getattr(hypothesis, "name", "") or formula
            raise ProofError(f"{label} is not among the claim's hypotheses")
        with self._apart():
            self._use_hypotheses([formula])
            return self._issue(opened(formula), frozenset())

    def know(self, *facts: Fact | Named) -> None:
        """Let later steps use these facts unasked, wherever their unknowns occur.

        >>> from vscheck import Claim, check, reals
        >>> (a,) = reals("a")
        >>> check(Claim("it", given=a**3 > 1, holds=a > 1, proof=lambda p: p.know(p.given(a**3 > 1)))).ok
        True
        """
        for fact in self._reasons(facts)[0]:
            if fact.suppositions:
                raise ProofError(f"{fact.formula} rests on a supposition, so it is not known outright")
            self._known |= dict.fromkeys(conjuncts(fact.formula), fact.by)

    def _instance(self, fact: Fact, values: Mapping[Index, Any], by_name: Mapping[str, Any]) -> Fact:
        """What `Fact.at` does. The suppositions move along, so a fixed index cannot pass for any index."""
        self._reasons([fact])
        free = free_indices(fact.formula, *fact.suppositions)
        chosen = {index: by_name[index.name] for index in free if index.name in by_name} | dict(values)
        if set(by_name) - {index.name for index in free} or set(chosen) - free:
            raise ProofError(f"{fact.formula} has only the free indices {sorted(map(str, free))}")
        terms = {index: self._term(value) for index, value in chosen.items()}
        self._require_value(sympy.Tuple(*terms.values()))
        ranges = [in_range(index, term) for index, term in terms.items()]
        guard = And(*(each for each in ranges if not self._is_settled(each)))
        suppositions = frozenset(put(each, terms) for each in fact.suppositions)
        self._grounds |= fact.by
        return self._issue(Implies(guard, put(fact.formula, terms)), suppositions - {sympy.true})

    def _issue(self, formula: Boolean, suppositions: frozenset[Boolean]) -> Fact:
        fact = Fact(formula, suppositions, self, frozenset(self._grounds))
        self._issued.add(fact)
        self._grounds.clear()
        return fact

    @contextmanager
    def _apart(self) -> Iterator[set[Ground]]:
        """Gather some grounds apart from those of the step under way."""
        outer, self._grounds = self._grounds, set()
        try:
            yield self._grounds
        finally:
            self._grounds = outer

    def _use_hypotheses(self, formulas: Iterable[Boolean]) -> None:
        used = {self._hypotheses[each] for each in formulas}
        self._needs.hypotheses |= used
        self._grounds |= used

    def _cite(self, id: str) -> None:
        self._needs.cites_directly[id] = None
        self._grounds.add(id)

    def _formula(self, formula: Any) -> Boolean:
        return self._admit(as_formula(formula.formula if isinstance(formula, Named) else formula))

    def _term(self, term: Any) -> Expr:
        return self._admit(exact(term))

    def _read(self, node: Basic, at: Terms) -> Basic:
        return self._admit(put(node, at))

    def _admit(self, node: Basic) -> Basic:
        """Fill in the constants, and check what the node brings with it: ranges, recurrences, parameters."""
        node = _filled(node, tuple(self._values.items()))
        if node in self._met:
            return node
        nodes = [node]
        observables = [observable for observable in observables_behind(node) if observable not in self._met]
        for observable in observables:
            self._first_seen.setdefault(observable, formulas_of(observable))
            if observable.recurrence:
                require_well_founded(observable)
            nodes += [*observable.indices, *formulas_of(observable)]
            self._needs.parameters.update(*(each.free_symbols for each in formulas_of(observable)))
        for symbol in sorted(set().union(*(each.atoms(Symbol) for each in nodes)) - self._met, key=str):
            self._admit_symbol(symbol)
        self._met |= {node, *observables}
        return node

    def _admit_symbol(self, symbol: Symbol) -> None:
        if symbol.assumptions0 not in _PLAIN:
            raise ProofError(f"make {symbol} with reals() or integers(), and state its sign as a hypothesis")
        if isinstance(symbol, Index) and not symbol.counts_steps:
            if not all(isinstance(choice, int | sympy.Integer) for choice in symbol.choices):
                raise ProofError(f"the choices of {symbol} must be whole numbers")
            # An index is dropped freely once it has served, which is sound only if it has a value.
            size = symbol.size if symbol.role == "example" else sympy.Integer(len(symbol.choices))
            for each in size.free_symbols:
                self._admit_symbol(each)
            is_fixed = size.is_integer and not size.has(Index, Witness) and not any(observables_in(size))
            with self._apart() as self._inhabited[symbol]:
                if not (is_fixed and self._arithmetic.shows(self._simple_on(set(atoms_of(size))), size >= 1)):
                    raise ProofError(f"the range of {symbol} needs a hypothesis: {size} is an integer ≥ 1")
                self._require_value(size)
            self._needs.parameters |= size.free_symbols
        self._met.add(symbol)

    def _reasons(self, reasons: Iterable[Any]) -> tuple[list[Fact], list[Observable]]:
        """Sort a step's reasons into facts, and observables to unfold."""
        facts, observables = [], []
        for reason in _flat(reasons):
            if isinstance(reason, Fact):
                if reason not in self._issued:
                    raise ProofError(f"{reason.formula} was not established in this proof")
                facts.append(reason)
            elif isinstance(observable := getattr(reason, "observable", None), Observable):
                if not formulas_of(observable):
                    raise ProofError(f"{observable.name} is data, and has no definition to unfold")
                observables.append(observable)
            else:
                facts.append(self.given(reason))
        return facts, observables

    def _derive(
        self, goal: Boolean, reasons: Iterable[Any], name: str = "", at: Terms = _NO_TERMS
    ) -> frozenset[Boolean]:
        """Show that a goal has a value and is true, with `at` put in, for all values of the indices it binds.

        Returns the suppositions that this rests on.
        """
        facts, observables = self._reasons(reasons)
        stated = {part for fact in facts for part in conjuncts(fact.formula)}
        for part in conjuncts(goal):
            read = self._read(part, at)
            is_stated = stated >= set(conjuncts(opened(read)))
            self._require_value(part, facts, at, shown=conditions(read) if is_stated else ())
        goal = self._read(goal, at)
        for observable in observables:
            self._rely_on(observable)
        if not self._follows(goal, facts, frozenset(observables)):
            raise ProofError(f"could not show {name or goal}{self._left_out(goal, stated)}")
        return frozenset().union(*(fact.suppositions for fact in facts))

    def _left_out(self, goal: Boolean, stated: set[Boolean]) -> str:
        """For a message: the hypotheses on a goal's unknowns that count only if they are given as reasons."""
        seen = {*stated, *self._known, *self._simple}
        unused = dict.fromkeys(
            named.name or str(named.formula)
            for formula, named in self._hypotheses.items()
            if not seen >= set(conjuncts(opened(formula))) and _unknowns(formula) & _unknowns(goal)
        )
        advice = ". These hypotheses count only if you give them as reasons: "
        return advice + "; ".join(unused) if unused else ""

    def _rely_on(self, observable: Observable) -> None:
        """A step uses an observable's definition, which may be a cited result."""
        self._require_defined(observable)
        if observable.cited:
            self._cite(observable.cited)

    def _require_value(
        self, node: Basic, facts: Sequence[Fact] = (), at: Terms = _NO_TERMS, shown: Sequence[Boolean] = ()
    ) -> None:
        """Every term has a value, by what the facts say. That a fact contains the term shows nothing.

        The conditions are read off before `at` and the constants go in, as SymPy makes 0 of c/x at c = 0.
        """
        for observable in dict.fromkeys(term.observable for term in observables_in(node)):
            self._require_defined(observable)
        for condition in (self._read(each, at) for each in conditions(node)):
            if condition in shown or self._is_settled(condition):
                continue
            if not (facts and self._follows(condition, facts)):
                raise ProofError(f"could not show {condition}, without which a term has no value")

    def _require_in_range(self, index: Index, term: Expr) -> None:
        self._require_value(term)
        if not self._is_settled(in_range(index, term)):
            raise ProofError(f"{term} is not known to be in the range of {index}")

    def _require_defined(self, observable: Observable) -> None:
        """An observable must have a value at all of its indices. A recurrence may assume so of the past."""
        if observable not in self._defined:
            before = dict(self._defined)
            try:
                with self._apart() as self._defined[observable]:
                    for formula in formulas_of(observable):
                        self._admit(formula)
                        self._require_value(formula)
            except BaseException as error:
                self._defined = before
                if isinstance(error, ProofError):
                    raise ProofError(f"in {observable.name}, {error}") from None
                raise
        self._grounds |= self._defined[observable]

    def _is_settled(self, condition: Boolean) -> bool:
        """Whether a side condition follows from what is known outright."""
        if condition not in self._settled:
            with self._apart() as grounds:
                if not self._follows(condition, ()):
                    return False
            self._settled[condition] = grounds
        self._grounds |= self._settled[condition]
        return True

    def _follows(
        self, goal: Boolean, facts: Sequence[Fact], unfold: frozenset[Observable] = frozenset()
    ) -> bool:
        target = opened(goal)
        supposed = free_indices(*(each for fact in facts for each in fact.suppositions))
        if fixed := supposed & (free_indices(target) - free_indices(goal)):
            raise ProofError(
                f"{fixed.pop()} is fixed by a supposition, so the step does not cover all its values"
            )
        stated = dict.fromkeys(part for fact in facts for part in conjuncts(fact.formula))
        self._grounds.update(*(fact.by for fact in facts))
        self._grounds.update(*(self._inhabited.get(index, ()) for index in free_indices(target, *stated)))
        unstated = [part for part in conjuncts(target) if part not in stated]
        self._grounds.update(*(self._known.get(part, ()) for part in unstated))
        pending = [part for part in unstated if part not in self._known]
        if not pending:
            return True
        hypotheses = [normal(unfolded(each, unfold)) for each in stated]
        for part in (normal(unfolded(each, unfold)) for each in pending):
            if part != sympy.true and not self._arithmetic.shows(
                [*hypotheses, *self._nearby([part, *hypotheses])], part
            ):
                return False
        return True

    def _nearby(self, formulas: Sequence[Boolean]) -> Iterator[Boolean]:
        """What is known outright of the unknowns in some formulas."""
        atoms = dict.fromkeys(atom for formula in formulas for atom in atoms_of(formula))
        yield from (_range_of(atom) for atom in atoms if isinstance(atom, Index))
        yield from self._simple_on(set(atoms))
        terms: dict[Observable, list[Expr]] = {}
        for atom in filter(is_observable, atoms):
            terms.setdefault(atom.observable, []).append(atom)
        for known, by in self._known.items():
            if (pattern := _pattern(known)) is None:
                if atoms.keys() >= set(atoms_of(normal(known))):
                    self._grounds |= by
                    yield normal(known)
                continue
            for atom in terms.get(pattern.observable, ()):
                if len(set(zip(pattern.args, atom.args, strict=True))) == len(set(pattern.args)):
                    ranges = map(in_range, pattern.args, atom.args)
                    guard = And(*(each for each in ranges if not self._is_settled(each)))
                    self._grounds |= by
                    yield Implies(guard, _matched(known, pattern, atom))

    def _simple_on(self, atoms: set[Basic]) -> list[Boolean]:
        """The linear hypotheses on some symbols, and the values of those that are constants."""
        chosen: list[Boolean] = []
        for _ in range(2):  # The second pass reaches n ≥ 1 from 1 ≤ m < n.
            atoms = atoms.union(*map(atoms_of, chosen))
            chosen = [formula for formula in self._simple if not atoms.isdisjoint(atoms_of(formula))]
        self._use_hypotheses(chosen)
        return chosen + [Eq(symbol, value) for symbol, value in self._values.items() if symbol in atoms]


_PLAIN = [Symbol("x", **kind).assumptions0 for kind in ({}, {"real": True}, {"integer": True})]


def _unknowns(formula: Boolean) -> set[Symbol | Observable]:
    return {*(formula.free_symbols - free_indices(formula)), *observables_behind(formula)}


@cache
def _filled(node: Basic, values: tuple[tuple[Symbol, Expr], ...]) -> Basic:
    return put(node.xreplace({each: exact(each) for each in node.atoms(sympy.Float)}), dict(values))


@cache
def _range_of(index: Index) -> Boolean:
    return index.contains(index)


@cache
def _pattern(known: Boolean) -> Expr | None:
    """The observable whose arguments are exactly a known fact's indices, if there is one."""
    indices = free_indices(known)
    return next(
        (atom for atom in filter(is_observable, atoms_of(known)) if indices and set(atom.args) == indices),
        None,
    )


@cache
def _matched(known: Boolean, pattern: Expr, atom: Expr) -> Boolean:
    return normal(put(known, dict(zip(pattern.args, atom.args, strict=True))))


def _flat(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if isinstance(item, Mapping):
            yield from _flat(item.values())
        else:
            yield from _flat(item) if isinstance(item, list | tuple) else [item]
