"""Writes the expectation of a random term by linearity, in the expectations of its monomials."""

from collections.abc import Iterator
from functools import cached_property

from vscheck.checker.expectations.steps import integrand, sure_part
from vscheck.checker.problem import Problem
from vscheck.checker.vectors.expansion import Expansion
from vscheck.checker.vectors.ratios import Ratio, monomials
from vscheck.expressions.logic import compare, rational_value
from vscheck.expressions.sorts import Sort
from vscheck.expressions.terms import BINDERS, EXPECTATIONS, HALF, ONE, ZERO, Term, apply, call, join

_RECIPROCAL = "1/"  # The name of a function, so that `Expansion` keeps random terms out of its denominators.


def has_expectation(term: Term) -> bool:
    return any(part.op in EXPECTATIONS for part in term.walk())


def outermost(term: Term) -> list[Term]:
    """The E, Var and P that are inside no other. A sum of them over an index counts as one."""
    if term.op in EXPECTATIONS or (term.op == "sum" and has_expectation(term)):
        return [term]
    inner = (each for part in term.args if term.op not in BINDERS for each in outermost(part))
    return list(dict.fromkeys(inner))


def coefficient(term: Term) -> Term:
    """The term in a form that the rule `expectation` leaves as it is."""
    return term if integrand(term) == term else term * ONE


class Moments:
    """The expectations of a problem that has no quantifier.

    >>> from vscheck.checker.verdicts import link_problems
    >>> from vscheck.claims.statement import Statement
    >>> moments = Moments(link_problems(Statement.of("E[(X - c)^2] >= 0", random="X"))[0].problem)
    >>> moments.mean(integrand(moments.written[0]))
    E[X^2] - 2*c*E[X] + c^2
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.varies, self.expansion = problem, problem.declared.varies, Expansion(problem)
        sure = (part for part in map(sure_part, problem.facts) if part is not None)
        self.sure = [fact for part in sure for fact in problem.as_formula(part).parts("and")]
        self._definitions: dict[Term, Term] = {}
        for fact in (fact for fact in self.sure if fact.op == "eq"):
            for name, value in (fact.args, fact.args[::-1]):
                value, is_name = value.replace(self._definitions), name.op in ("var", "call")
                is_new = name not in (*self._definitions, *value.walk()) and not has_expectation(value)
                if is_name and is_new and self.varies(name) and self.varies(value):
                    self._definitions = {k: v.replace({name: value}) for k, v in self._definitions.items()}
                    self._definitions[name] = value
                    break

    @cached_property
    def written(self) -> list[Term]:
        """Those that the facts name, and those inside them."""
        found = [each for fact in self.problem.facts for each in outermost(sure_part(fact) or fact)]
        for each in found:
            found += [inner for inner in outermost(integrand(each)) if inner not in found]
        return list(dict.fromkeys(found))

    @cached_property
    def integrands(self) -> list[Term]:
        """Of the written expectations that are numbers."""
        return [self.defined(integrand(each)) for each in self.written if not self.is_vector(each)]

    @cached_property
    def monomials(self) -> list[Term]:
        """Of those integrands."""
        return list(dict.fromkeys(m for each in self.integrands for m in self.parts(each) if m != ONE))

    def is_vector(self, term: Term) -> bool:
        return self.problem.sort_of(term) is Sort.VECTOR

    def defined(self, term: Term) -> Term:
        """With the value of each name that a sure equation defines."""
        if term in self._definitions or term.op in (*EXPECTATIONS, *BINDERS):
            return self._definitions.get(term, term)
        return Term(term.op, tuple(map(self.defined, term.args)), term.value)

    def is_known(self, *terms: Term) -> bool:
        """Whether their expectations need no monomial that the problem lacks, unless it is linear."""
        found = (monomial for term in terms for monomial in self.parts(term))
        return all(m in self.monomials or m.op in ("num", "var") or self._is_linear(m) for m in found)

    def _is_linear(self, monomial: Term) -> bool:
        return monomial.op == "dot" and not all(map(self.varies, monomial.args))

    def mean(self, term: Term) -> Term:
        """The expectation, in a form whose integrand equals the term."""
        if self.is_vector(term):
            return self._vector_mean(self.defined(term))
        summands = []
        for monomial, factor in self.parts(term).items():
            is_negative = factor.top.leading_coefficient() < 0
            size = self.term(-factor if is_negative else factor)
            mean = coefficient(size) if monomial == ONE else self._mean_of(monomial)
            summand = mean if ONE in (monomial, size) else size * mean
            summands.append(-summand if is_negative else summand)
        return join("add", summands)

    def _mean_of(self, monomial: Term) -> Term:
        if monomial.op == "if" and monomial.args[1:] == (ONE, ZERO):
            return apply("P", monomial.args[0])
        if self._is_linear(monomial):
            fixed, random = sorted(monomial.args, key=self.varies)
            return apply("dot", fixed, apply("E", random))
        return apply("E", monomial)

    def _vector_mean(self, term: Term) -> Term:
        if not self.varies(term):
            return term if integrand(term) == term else term * ONE
        if term.op not in ("add", "neg", "mul", "div"):
            return apply("E", term)
        numbers = [part for part in term.args if not self.is_vector(part)]
        vectors = [part for part in term.args if part not in numbers]
        if term.op in ("mul", "div") and not self.varies(vectors[0]):
            factor = join("mul", numbers) if term.op == "mul" else ONE / numbers[0]
            return vectors[0] * self.mean(factor)
        if any(map(self.varies, numbers)):
            return apply("E", term)
        means = list(map(self._vector_mean, vectors))
        return Term(term.op, (*numbers, *means) if term.op == "mul" else (*means, *numbers))

    def simplified(self, fixed: Term) -> Term:
        parts = self.parts(fixed)
        return fixed if set(parts) - {ONE} else self.term(parts.get(ONE, Ratio.of(0)))

    def term(self, value: Ratio) -> Term:
        return _divided(self.expansion.term(value))

    def parts(self, term: Term) -> dict[Term, Ratio]:
        """A random number as a sum of monomials, each with a fixed factor. ONE has the constant part."""
        try:
            value, found = self.expansion.scalar(self._undivided(self.defined(term))), dict[Term, Ratio]()
        except ZeroDivisionError:  # A guess may take 1/x at 0.
            return {term: Ratio.of(1)}
        for powers, number in monomials(value.top):
            factor, random = Ratio.of(number) / Ratio(value.bottom), []
            for place, exponent in powers:
                if self.varies(atom := self.expansion.atoms[place]):
                    random.append((_divided(atom), exponent))
                else:
                    factor *= Ratio.unknown(place) ** exponent
            monomial = join("mul", [atom if exponent == 1 else atom**exponent for atom, exponent in random])
            lower = [each for atom, exponent in random for each in _lowered(atom, exponent)]
            is_lowered = any(len(list(_lowered(*each))) > 1 for each in random)
            for inner, times in (self.parts(join("mul", lower)) if is_lowered else {monomial: 1}).items():
                found[inner] = found.get(inner, Ratio.of(0)) + factor * times
        return {monomial: factor for monomial, factor in found.items() if factor}

    def _undivided(self, term: Term) -> Term:
        if not self.varies(term) or term.op in (*BINDERS, "if"):
            return term
        args = tuple(map(self._undivided, term.args))
        if term.op == "abs" and args[0].op == "mul":
            return join("mul", [apply("abs", factor) for factor in args[0].args])
        is_root = term.op == "pow" and args[1] == HALF and args[0].op == "mul"
        if is_root and all({compare("ge", u), compare("gt", u)} & set(self.sure) for u in args[0].args):
            return join("mul", [factor**HALF for factor in args[0].args])
        if term.op == "div" and self.varies(args[1]):
            return args[0] * call(_RECIPROCAL, args[1])
        if term.op == "pow" and (power := rational_value(args[1])) is not None and power.q == 1 and power < 0:
            return call(_RECIPROCAL, args[0]) ** -int(power)
        return Term(term.op, args, term.value)


def _divided(term: Term) -> Term:
    args = tuple(map(_divided, term.args))
    return ONE / args[0] if term.value == _RECIPROCAL else Term(term.op, args, term.value)


def _lowered(atom: Term, exponent: int) -> Iterator[Term]:
    """Factors whose product is this power. There are several if it has a simpler form, as |u|² has."""
    if exponent > 1 and atom.op == "if" and atom.args[1:] == (ONE, ZERO):
        yield from (atom, ONE)
    elif exponent > 1 and (atom.op in ("abs", "norm") or (atom.op == "pow" and atom.args[1] == HALF)):
        square = {"abs": atom.args[0] ** 2, "norm": atom**2, "pow": atom.args[0]}[atom.op]
        yield from (square ** (exponent // 2), atom if exponent % 2 else ONE)
    else:
        yield atom**exponent
