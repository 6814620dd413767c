"""A scalar claim with its hypotheses."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import combinations
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from vscheck.claims.verdicts import Verdict
from vscheck.errors import InputError
from vscheck.expressions import storage
from vscheck.expressions.evaluate import Evaluation, NoValue, TooCoarse, precision
from vscheck.expressions.sorts import Sort, sort_of
from vscheck.expressions.terms import BINDERS, RELATIONS, Term, apply, join, number, variable
from vscheck.reading.names import (
    EULER,
    as_product,
    bounded_alone,
    is_exponential_base,
    name_key,
    one_spelling,
    spelled_as,
    spelling,
    with_euler,
)
from vscheck.reading.parser import check_names, check_size, parse_formula, parse_term
from vscheck.reading.tokens import check_escapes, is_name

if TYPE_CHECKING:
    from sympy.logic.boolalg import Boolean


class _HasVerdict(Protocol):
    @property
    def verdict(self) -> Verdict: ...


Outcome = TypeVar("Outcome", bound=_HasVerdict)


@dataclass(frozen=True)
class Statement:
    """For all real values of the variables (whole ones for `integers`), the hypotheses imply the goal."""

    goal: Term
    hypotheses: tuple[Term, ...] = ()
    integers: tuple[str, ...] = ()
    doubts: tuple[tuple[str, Term], ...] = field(default=(), compare=False)
    """Variables that the text may have meant otherwise, each with that other reading: e as exp(1)."""

    def __post_init__(self) -> None:
        for formula in (self.goal, *self.hypotheses):
            check_size(formula)
            _check_scalar(formula)
        premises, conclusion = self.as_implication()
        for link in join("and", [*premises, conclusion]).parts("and"):
            if any(part.op == "lesssim" and part is not link for part in link.walk()):
                raise InputError(f"`<~` can be joined by `and`, but not by `or`, `not` or `<=>`: {link}")

    @classmethod
    def of(
        cls, claim: Any, given: Iterable[Any] = (), integers: Iterable[Any] = (), declared: Iterable[str] = ()
    ) -> "Statement":
        """From text or SymPy. A Symbol's own assumptions, such as `positive=True`, become hypotheses.

        A `declared` name is one variable whatever it looks like, as are integers and Symbols.
        """
        symbols: dict[str, Any] = {}
        written = [claim, *_listed(given)]
        formulas = [_read(formula, symbols) for formula in written]
        whole = [str(name) for name in _listed(integers)]
        for symbol in symbols.values():
            from vscheck.expressions.symbolic import assumptions, check_assumptions

            check_assumptions(symbol)
            facts = (
                fact.substitute({symbol: variable(spelling(symbol.name))}) for fact in assumptions(symbol)
            )
            formulas += [fact for fact in facts if fact not in formulas[1:]]
            whole += [symbol.name] if symbol.is_integer else []
        goal, *hypotheses = formulas = one_spelling(formulas)
        everything = join("and", formulas)
        whole = [_integer(name, everything.names) for name in whole]
        statement = cls(goal, tuple(hypotheses), tuple(name for name in everything.names if name in whole))
        declared = {spelled_as(name, everything.names) for name in (*declared, *whole, *symbols)}
        return statement._as_meant([text for text in written if isinstance(text, str)], declared)

    def _as_meant(self, texts: list[str], declared: set[str]) -> "Statement":
        """Settle the names that may be no variables: `e`, and products without a sign, such as `xy`."""
        premises = self.as_implication()[0]
        everything = join("and", [self.goal, *self.hypotheses])
        # A name that is one side of a premise, as in `Lb > 0`, may well be one variable.
        comparisons = (p for h in premises for p in h.walk() if p.op in RELATIONS)
        sides = {side.value for part in comparisons for side in part.args if side.op == "var"}
        alone = bounded_alone(premises)
        products = {name: as_product(name, self.names) for name in self.names if name in sides - declared}
        doubts = {name: product for name, product in products.items() if product}
        for text in texts:
            check_names(text, everything, {*declared, *doubts, *(alone & sides)})
        if "e" not in self.names or "e" in declared | alone:
            return replace(self, doubts=tuple(doubts.items()))
        if not is_exponential_base("e", everything):
            return replace(self, doubts=(*doubts.items(), ("e", EULER)))
        goal, *hypotheses = map(with_euler, (self.goal, *self.hypotheses))
        return Statement(
            goal, tuple(hypotheses), self.integers, tuple((n, with_euler(p)) for n, p in doubts.items())
        )

    def decided(self, decide: Callable[["Statement"], Outcome]) -> Outcome:
        """What `decide` says of the statement, which is refused if another reading gets another verdict."""
        outcome = decide(replace(self, doubts=()) if self.doubts else self)
        readings = (
            chosen for k in (1, len(self.doubts)) for chosen in combinations(self.doubts, k) if chosen
        )
        for chosen in dict.fromkeys(readings):
            goal, *hypotheses = (each.substitute(dict(chosen)) for each in (self.goal, *self.hypotheses))
            other = decide(Statement(goal, tuple(hypotheses), self.integers)).verdict
            # What is proved for every value of a name holds for any term in its place.
            if other != outcome.verdict and (outcome.verdict, other) != (Verdict.PROVED, Verdict.UNDECIDED):
                name, meant = chosen[0]
                bound = ", or bound it on its own, as in e > 0" * (name == "e")
                raise InputError(
                    f"the claim is {outcome.verdict} if {name} is a variable, and {other} if it is {meant}; "
                    f"write {meant}, or give the variable another name{bound}"
                )
        return outcome

    @property
    def claim(self) -> "Boolean":
        """The goal in SymPy, as it was written."""
        from vscheck.expressions.symbolic import to_sympy

        return to_sympy(self.goal)

    @property
    def given(self) -> tuple["Boolean", ...]:
        from vscheck.expressions.symbolic import to_sympy

        return tuple(map(to_sympy, self.hypotheses))

    @property
    def names(self) -> tuple[str, ...]:
        return join("and", [*self.hypotheses, self.goal]).names

    @property
    def term(self) -> Term:
        """The whole statement as one formula."""
        return apply("implies", join("and", list(self.hypotheses)), self.goal)

    def as_implication(self) -> tuple[list[Term], Term]:
        """The hypotheses and the goal, with the premise of a goal `A => B` counted as a hypothesis."""
        premises, conclusion = list(self.hypotheses), self.goal
        while conclusion.op == "implies":
            premises.append(conclusion.args[0])
            conclusion = conclusion.args[1]
        return premises, conclusion

    def pinned(self, values: Mapping[str, Any]) -> "Statement":
        """The statement with exact values in place of some variables. Names that it lacks are passed over."""
        terms = {spelled_as(name, self.names): value for name, value in values.items()}
        terms = {name: exact_value(name, terms[name]) for name in self.names if name in terms}
        for name in self.integers:
            if name in terms and not _is_whole(terms[name]):
                raise InputError(f"{name} is an integer, so it cannot be {terms[name]}")
        goal, *hypotheses = (formula.substitute(terms) for formula in (self.goal, *self.hypotheses))
        doubts = tuple((name, other.substitute(terms)) for name, other in self.doubts if name not in terms)
        return Statement(goal, tuple(hypotheses), tuple(n for n in self.integers if n not in terms), doubts)

    def to_json(self) -> dict[str, Any]:
        """Each formula as nested lists, `[operator, argument, ...]`."""
        given = [storage.to_json(hypothesis) for hypothesis in self.hypotheses]
        return {"claim": storage.to_json(self.goal), "given": given, "integers": list(self.integers)}

    @classmethod
    def from_json(cls, data: Any) -> "Statement":
        try:
            return cls(
                storage.from_json(data["claim"]),
                tuple(map(storage.from_json, data["given"])),
                tuple(map(str, data["integers"])),
            )
        except (LookupError, TypeError, ValueError, ZeroDivisionError, RecursionError) as error:
            raise InputError(f"the saved statement is damaged: {error}") from None


def exact_value(name: str, value: Any) -> Term:
    """A variable's value, given as text, a Python number or a SymPy number."""
    if isinstance(value, str):
        term = with_euler(parse_term(value))
    elif isinstance(value, Term | Fraction | int):
        term = value if isinstance(value, Term) else number(value)
    else:
        from vscheck.expressions.symbolic import from_sympy

        term = from_sympy(value)
    if term.names or term.is_formula:
        raise InputError(f"the value of {name} is not a number: {term}")
    return term


def _is_whole(term: Term) -> bool:
    with precision(2048):
        try:
            return Evaluation({}).holds(apply("eq", apply("floor", term), term))
        except (NoValue, TooCoarse):
            return False


def _integer(written: str, names: tuple[str, ...]) -> str:
    """The variable that is declared whole. A spare name is harmless, unless it looks like a slip."""
    check_escapes(written)
    name = spelled_as(written.strip(), names)
    if name not in names and (
        not is_name(name) or name_key(name).lower() in (name_key(n).lower() for n in names)
    ):
        raise InputError(f"the integer {name!r} is not one of the variables: {', '.join(names)}")
    return name


def _listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _read(formula: Any, symbols: dict[str, Any]) -> Term:
    if isinstance(formula, str):
        return parse_formula(formula)
    if isinstance(formula, bool):
        raise InputError(f"got Python's {formula}, not a formula: write an equation as Eq(a, b), or as text")
    from vscheck.expressions.symbolic import from_sympy
    from vscheck.reading.expectations import refuse_expectations

    refuse_expectations(formula)
    term = from_sympy(formula, scalar=False)
    check_size(term)
    _check_scalar(term)
    names = {symbol: spelling(symbol.name) for symbol in term.names}
    for symbol, name in names.items():
        other = symbols.setdefault(name_key(name), symbol)
        if other != symbol and (other.name == symbol.name or other.assumptions0 != symbol.assumptions0):
            raise InputError(f"two different Symbols are named {name}; give them the same assumptions")
    return term.substitute({symbol: variable(name) for symbol, name in names.items()})


def _check_scalar(formula: Term) -> None:
    """The prover has no rule for a binder or a sequence, so none may reach it."""
    for part in formula.walk():
        if part.op in BINDERS or part.op in ("call", "defined"):
            advice = "; a Claim with a model can test it" * (part.op in BINDERS)
            raise InputError(f"{part} is not supported in a scalar claim{advice}")
    if sort_of(formula) is not Sort.TRUTH:
        raise InputError(f"{formula} is a number, where a condition such as x >= 0 is needed")
