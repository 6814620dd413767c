"""The specialisation `line`: vectors become numbers, functions parabolas, and sets intervals.

Unlike `interpolate`, it gives each function and set in full, so it may be taken under sums and quantifiers.
"""

from functools import cache

from vscheck.checker.certificate import require
from vscheck.checker.problem import Problem, Specialised, Spelling
from vscheck.expressions.logic import connect, rational_value, where
from vscheck.expressions.quadratics import Quadratic
from vscheck.expressions.sorts import Declarations
from vscheck.expressions.terms import (
    EXPECTATIONS,
    OF_A_FUNCTION,
    PREDICATES,
    QUANTIFIERS,
    TRUE,
    Term,
    apply,
    join,
    variable,
)


def line(problem: Problem) -> Specialised:
    """A problem about numbers and their sequences, whose solutions solve this one in dimension 1."""
    parts, declared = list(problem.formula.walk()), problem.declared
    require(not declared.random and all(p.op not in EXPECTATIONS for p in parts), "it has random names")
    uses = [p for p in parts if p.op in OF_A_FUNCTION and (p.op != "call" or declared.is_vector(*p.args))]
    linear = {use.value for use in uses if use.op == "lipschitz"}
    functions = {use.value: _parabola(use.value, use.value in linear) for use in uses}
    sets = {name: (variable(f"low({name})"), variable(f"high({name})")) for name in problem.formula.sets}
    new = [x.value for own in (*functions.values(), *sets.values()) for x in own if x]
    taken = {*(part.value for part in parts), *problem.integers}
    require(taken.isdisjoint(new), "a coefficient's name is taken")
    sequences = {part.value for part in parts if part.op == "call" and part not in uses}
    require(sequences.isdisjoint(functions), "a function is a sequence too")

    @cache
    def value(term: Term) -> Term:
        op, name = term.op, term.value
        require(op not in PREDICATES, "a predicate is denied, or is a condition")
        if op == "pow" and term.args[0].op == "norm" and rational_value(term.args[1]) == 2:
            return value(*term.args[0].args) ** 2
        args = tuple(map(value, term.args))
        if op in OF_A_FUNCTION and name in functions:
            return value(functions[name].at(op, *args))
        if op == "proj":
            return apply("min", apply("max", *args, sets[name][0]), sets[name][1])
        return Term({"dot": "mul", "norm": "abs"}.get(op, op), args, name) if args else term

    def enough(fact: Term) -> Term:
        """A formula that implies it."""
        op, name, args = fact.op, fact.value, fact.args
        if op in ("and", "or"):
            return connect(op, list(map(enough, args)))
        if op in QUANTIFIERS:
            return apply(op, args[0], value(args[1]), enough(args[2]))
        if op == "in":
            (low, high), x = sets[name], value(*args)
            return apply("and", apply("le", low, x), apply("le", x, high))
        if op in PREDICATES and op != "convex_set":
            return enough(where(join("and", functions[name].conditions(op, *args)), defined=False))
        return TRUE if op == "convex_set" else value(fact)

    def spell(inner: Spelling, _: dict[str, Term]) -> Spelling:
        shown = {name: text for name, text in inner.items() if name not in new}
        for name, coefficients in functions.items():
            a, b, c = (inner.get(x.value, "0") if x else "0" for x in coefficients)
            terms = [f"({a})*x^2/2"] * (a != "0") + [f"({b})*x"] * (b != "0") + [f"({c})"] * (c != "0")
            shown[f"{name}(x)"] = " + ".join(terms) or "0"
        return shown | {name: f"[{inner[a.value]}, {inner[b.value]}]" for name, (a, b) in sets.items()}

    facts = [apply("le", *ends) for ends in sets.values()]
    facts += [enough(Term("convex", (), use.value)) for use in uses if use.op == "prox"]
    *stated, goal = map(enough, problem.facts)
    result = Problem((), problem.integers).plus(*facts, *stated).plus(goal)
    numbers = Declarations(functions=result.formula.functions)
    return Specialised(Problem(result.facts, problem.integers, numbers), spell=spell)


def _parabola(name: str, is_linear: bool) -> Quadratic:
    a, b, c = (variable(f"{each}({name})") for each in ("curvature", "slope", "level"))
    return Quadratic(None if is_linear else a, b, c)
