"""Puts a plainer sum in place of one in the goal, and proves term by term that this may be done."""

from collections.abc import Iterator

from vscheck.checker.certificate import Certificate
from vscheck.checker.problem import Problem
from vscheck.checker.rules import premises
from vscheck.checker.sequences.indices import tidied
from vscheck.expressions.terms import ONE, Term, apply, join
from vscheck.prover.attempts import Reduction, WorkBudget
from vscheck.prover.layers import Rest
from vscheck.prover.sequences import closing
from vscheck.prover.sequences.comparison import by_comparison, totals_in
from vscheck.prover.sequences.finishing import Finisher
from vscheck.prover.sequences.shapes import outside
from vscheck.prover.vectors.direct import first_of


def by_plainer_sums(problem: Problem, budget: WorkBudget, rest: Rest) -> Certificate | None:
    """The method in the list of `layers`."""
    if not problem.facts or not totals_in(problem.facts[-1]):
        return None
    return first_of(_attempts(closing.opened(problem), budget.share(0.7), rest))


def _attempts(start: Reduction, budget: WorkBudget, rest: Rest) -> Iterator[Certificate | None]:
    def knowing(known: Reduction, lemma: Term) -> Reduction | None:
        denied = premises(known.problem, "cases", (lemma,))[0].problem
        proof = by_comparison(denied, WorkBudget(budget.left, budget), rest)
        return known.then("cases", lemma, by=(proof,)) if proof else None

    problem, plain, bounded = start.problem, start, start
    for total in totals_in(problem.facts[-1]):
        if (new := _plainer(total, problem)) and (more := knowing(plain, lemma := apply("eq", total, new))):
            plain = more.then("rewrite", more.problem.facts.index(lemma), False)
            plain = plain.keeping(tuple(fact for fact in plain.problem.facts if fact != lemma))
    if plain != start:
        plain = _with_values(plain, budget)
        yield (found := rest(plain.problem, budget)) and plain.closed(found)
    curved = (part for part in outside(problem.facts[-1]) if part.op in ("pow", "log", "exp", "min", "max"))
    for total in dict.fromkeys(total for part in curved for total in totals_in(part)):
        if bound := _bound(total, problem):
            bounded = knowing(bounded, apply("le", total, bound)) or bounded
    if bounded != start:
        yield (found := Finisher(rest).close(bounded.problem, budget)) and bounded.closed(found)


def _with_values(known: Reduction, budget: WorkBudget) -> Reduction:
    """With closed forms for the terms outside the sums too, if the goal is then about plain numbers."""
    further = closing.prepared(known, budget, eager=False)
    for fact in further.problem.facts[:-1]:
        is_value = fact.op == "eq" and fact.args[0].op == "call" and not fact.args[1].functions
        if is_value and fact in further.problem.facts and fact.args[0] in outside(further.problem.facts[-1]):
            further = further.then("rewrite", further.problem.facts.index(fact), False)
    facts = further.problem.facts
    return known if facts[-1].functions else further.keeping(tuple(f for f in facts if not f.functions))


def _rules(problem: Problem, index: Term, op: str) -> dict[Term, Term]:
    """The sides of each such comparison that a `for_all` has, at this index."""
    rules = (fact for fact in problem.facts if fact.op == "for_all")
    bodies = (fact.args[2].replace({fact.args[0]: index}) for fact in rules)
    parts = (part for body in bodies for way in body.parts("or") for part in way.parts("and"))
    return {
        p.args[0]: p.args[1] for p in parts if p.op == op and p.args[0].functions and not p.args[1].functions
    }


def _plainer(total: Term, problem: Problem) -> Term | None:
    """With closed forms for its sequences, and with its constant factors in front."""
    k, first, last, body = total.args
    explicit = body.replace(
        {old: new for old, new in _rules(problem, k, "eq").items() if old.op in ("call", "E", "Var")}
    )
    top, bottom = _factors(explicit)
    moving = [[each for each in side if k.value in each.names] for side in (top, bottom)]
    fixed = [join("mul", [each for each in side if k.value not in each.names]) for side in (top, bottom)]
    factor = fixed[0] if fixed[1] == ONE else fixed[0] / fixed[1]
    if problem.declared.varies(factor):
        return None
    if not any(moving):
        return tidied((last - first + 1) * factor, problem) if explicit != body else None
    inside = join("mul", moving[0]) / join("mul", moving[1]) if moving[1] else join("mul", moving[0])
    # Other methods take a constant factor as it stands, where the terms have a sequence.
    is_plainer = (
        explicit != body or set(factor.names) & set(last.names) or (factor.names and not inside.functions)
    )
    return tidied(factor * Term("sum", (k, first, last, inside)), problem) if is_plainer else None


def _factors(term: Term) -> tuple[list[Term], list[Term]]:
    """Those above and those below the line."""
    if term.op not in ("mul", "div", "neg"):
        return [term], []
    top, bottom = [-ONE] * (term.op == "neg"), list[Term]()
    for place, part in enumerate(term.args):
        above, below = _factors(part)[:: -1 if term.op == "div" and place else 1]
        top, bottom = top + above, bottom + below
    return top, bottom


def _bound(total: Term, problem: Problem) -> Term | None:
    """The number of terms, times what a term is once each of its parts is at its upper bound."""
    k, first, last, body = total.args
    most = body.replace(_rules(problem, k, "le"))
    return tidied((last - first + 1) * most, problem) if k.value not in most.names else None
