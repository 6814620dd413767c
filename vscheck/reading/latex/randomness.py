"""Which undeclared names of a link are random."""

import re
import unicodedata
from collections.abc import Callable

from vscheck.expressions.sorts import Declarations, is_random
from vscheck.expressions.terms import BINDERS, EXPECTATIONS, ONE, ZERO, Term, apply, call, join
from vscheck.reading.declarations import with_equated
from vscheck.reading.latex.atoms import MathAtom, letters_in, stem
from vscheck.reading.latex.conditions import Conditions
from vscheck.reading.latex.past import ITERATES, stepped
from vscheck.reading.latex.ranges import comparisons, unaveraged
from vscheck.reading.latex.scope import Provenance, spelled
from vscheck.reading.names import name_key

_FIXED_BESIDE_RANDOM = {*"abcmt", "alpha", "beta", "gamma", "eta", "lambda", "mu"}  # As in Var[aX + b].
_STEP_SIZES = {"eta", "gamma", "alpha"}  # One that is compared with a random gradient may adapt to it.
_RANDOM_BY_CUSTOM = frozenset("XYZξ")


def random_names(
    scope: Conditions, goal: Term, facts: list[Term], is_known: Callable[[str], bool]
) -> set[str]:
    """The undeclared names that occur only in expectations, and any more that those need."""
    everything = join("and", [goal, *facts])
    means = [part for part in everything.walk() if part.op in EXPECTATIONS]
    if not means:
        return set()

    def candidates(term: Term) -> set[str]:
        names = {*term.names, *(name for name in term.functions if not name.endswith("("))}
        indices = {part.args[0].value for part in everything.walk() if part.op in BINDERS}
        return names - scope.found.wholes - indices - set(map(spelled, scope.usage.iterates))

    def outside(term: Term) -> set[Term]:
        own = {term} if term.op in ("var", "call") else set()
        return set() if term.op in EXPECTATIONS else own.union(*map(outside, term.args))

    # That x_t stands outside does not make x_{t+1} fixed.
    sure = outside(everything)
    inside = {part for mean in means for part in mean.walk() if part.op in ("var", "call")}
    fixed = {part.value for part in sure} - {part.value for part in inside - sure}
    if scope.setting.declared["random"]:  # Then all else that the user has spoken of is fixed.
        fixed |= {name for name in candidates(everything) if is_known(name)}
        fixed -= {name for name, origin in scope.origins.items() if origin.atom is None} - {
            part.value for part in sure
        }
    if scope.random or any(name[0].isupper() for name in candidates(everything) - fixed):
        fixed |= _FIXED_BESIDE_RANDOM
    # X is not taken out of 𝔼[XY] just because it also stands outside.
    doubted = {
        name for name in fixed & {part.value for part in inside} if _looks_random(scope, name, is_known)
    }
    random = candidates(everything) - (fixed - scope.unless_denied(doubted))
    # So is an index or the end of a sum that the prose draws.
    wholes = scope.found.wholes.intersection(everything.names, join("add", means).names)
    random |= scope.unless_denied(wholes.intersection(map(spelled, scope.usage.conventions.random)))
    # The 𝔼[g_t] of a hypothesis makes the iterates random, which leaves the x⋆ beside them fixed.
    stated = [part for fact in facts for part in fact.walk() if part.op in EXPECTATIONS]
    for mean in (*sorted(stated, key=lambda mean: len(candidates(mean))), *means):
        if not is_random(mean, frozenset(_equated(facts, random | scope.random))):
            random |= candidates(mean)
    while tied := _tied(scope, facts, random | scope.random, {part.value for part in inside}) - random:
        random |= tied
    # A term that is not interpreted is random if a letter in it is.
    origins = (scope.origins.get(name, Provenance(None)) for name in _equated(facts, random | scope.random))
    letters = {spelled(origin.atom.text) for origin in origins if origin.atom}
    return random | {name for name in candidates(everything) if scope.origins[name].hidden & letters}


def _tied(scope: Conditions, facts: list[Term], random: set[str], averaged: set[str]) -> set[str]:
    """The names that a hypothesis ties to a random term, as b_{t+1}² = bₜ² + ‖gₜ‖² and ηₜ‖gₜ‖ ≤ 1 do.

    To take them for fixed would say more of that term than the author does.
    """
    stated, varying = list(comparisons(join("and", facts))), _equated(facts, random)
    steady = set(scope.found.wholes)  # With those that a mean or a formula of their own gives.
    for each in (each for each in stated if each.op == "eq"):
        leaves = {leaf.value for leaf in unaveraged(each)}
        if any(side.op in EXPECTATIONS for side in each.args) and leaves.isdisjoint(random):
            steady |= leaves
        elif each.args[0].op in ("var", "call") and leaves.isdisjoint(varying):
            steady.add(each.args[0].value)
    sure, doubted = set(), set[str]()
    for each in stated:
        leaves = {leaf.value for leaf in unaveraged(each) if leaf.names}
        moving, rest = leaves & varying, leaves - varying - steady
        sides = [{leaf.value for leaf in unaveraged(side)} for side in each.args]
        ends = each.args[: 1 if any(name[-1] in "_^" for name in rest) else 2]
        is_definition = any(x in unaveraged(x) and x.value in moving for x in ends)
        if not moving or (each.op == "eq" and is_definition and all(x & varying for x in sides)):
            continue
        sequences = {name for name in rest if name[-1] in "_^"}
        others = {name for name in sequences if name[:-1] not in map(spelled, ITERATES)}
        if each.op != "eq":  # The a and b of aᵢ ≤ Xᵢ ≤ bᵢ are fixed by custom, and so is the G of ‖g‖ ≤ G.
            is_range = not scope.conditioned and moving.isdisjoint(scope.found.vectors)
            doubted |= {name for name in others & averaged if not is_range or name[:-1] not in "abc"}
            doubted |= set() if is_range else rest & averaged & _STEP_SIZES
        elif own := stepped(each) - varying:
            sure |= own
        elif len(moving) == 1 or sequences:
            doubted |= others or sequences or rest - _FIXED_BESIDE_RANDOM or rest & averaged
    scope.random |= sure
    doubted |= {name for name in averaged - varying - steady if _is_of_the_run(scope, name, varying)}
    return sure or scope.unless_denied(doubted)


def _is_of_the_run(scope: Conditions, name: str, varying: set[str]) -> bool:
    """Whether it is an average x̄ or a half step x_{t+1/2} of iterates, or of a name that is random."""
    atom = scope.origins.get(name, Provenance(None)).atom
    if (
        atom is None
        or name.endswith("(")
        or "⋆" in name
        or (stem(atom.text) == atom.text and "1/2" not in name)
    ):
        return False
    letter = stem(atom.text)
    is_iterate = letter in ITERATES and bool(letters_in(atom.sub))
    return is_iterate or not varying.isdisjoint(spelled(letter) + mark for mark in ("", "_", "^"))


def fixed_starts(scope: Conditions, goal: Term, facts: list[Term], random: set[str]) -> list[Term]:
    """The x₀ of a random recurrence, if it stands outside the expectations of a link that has some.

    One that stands only inside them, or that the file may draw, is fixed only in a second reading.
    """
    stated, varying = list(comparisons(join("and", facts))), _equated(facts, random)
    equations = [each for each in stated if each.op == "eq"]
    rules = [
        each.args[0] for each in equations if each.args[0].value in stepped(each) & varying - scope.random
    ]
    moving, terms = {rule.value for rule in rules}, set(join("and", [goal, *facts]).walk())
    firsts, drawn = set(), set()
    for rule in rules:
        atom = scope.origins[rule.value].atom
        has_zeroth = not atom or atom.text in scope.usage.zeroth or atom.head in scope.usage.iterated
        has_zeroth |= rule.args[0].op == "var" or call(rule.value, ZERO) in terms
        firsts.add(first := call(rule.value, ZERO if has_zeroth else ONE))
        drawn |= {first} if atom and _may_be_drawn(scope, atom.text, varying) else set()
    # A hypothesis such as m₀ = g₀ says that it is not.
    sides = (pair for each in equations for pair in (each.args, each.args[::-1]))
    firsts -= {start for start, value in sides if varying.intersection((*value.names, *value.functions))}
    # So does one that gives a moment of it.
    for mean in (x for each in equations for x in each.args if x.op in EXPECTATIONS):
        own = {x for x in unaveraged(mean.args[0]) if x.value in varying}
        firsts -= own if own <= firsts else set()
    if not any(part.op in EXPECTATIONS and moving & set(part.functions) for part in goal.walk()):
        return []
    names = (each for each in equations if each.args[0].op == "var" and each.args[0].value in goal.names)
    beside = [x for each in (goal, *names) for x in unaveraged(each) if x in firsts]
    if beside and drawn.isdisjoint(beside):
        return list(dict.fromkeys(beside))
    others = list(dict.fromkeys([*beside, *(x for x in goal.walk() if x in firsts)]))
    return others if others and scope.choose(MathAtom("name", "", -1), "the start is not random") else []


def _may_be_drawn(scope: Conditions, letter: str, varying: set[str]) -> bool:
    """Whether the file draws the start of this sequence, or makes it from something random."""
    drawn = {"∼", *(name.rstrip("_^") for name in (*varying, *map(spelled, scope.usage.random)))}
    sources = {spelled(source) for start, source in scope.usage.starts if start == letter != source}
    return scope.usage.conventions.has_random_start or not drawn.isdisjoint(sources)


def in_the_mean(term: Term, starts: list[Term], random: set[str]) -> Term:
    """With 𝔼 f(x₀) for f(x₀), which is the same. To the prover a sequence is random as a whole."""
    if term.op in (*EXPECTATIONS, *BINDERS) or set(starts).isdisjoint(term.walk()):
        return term
    is_square = term.op == "pow" and term.args[0].op == "norm"
    if not (is_square or term.op in ("norm", "dot", "call", "grad")):
        return Term(term.op, tuple(in_the_mean(part, starts, random) for part in term.args), term.value)
    leaves = (x for x in unaveraged(term) if x.op == "call" or x.value in random)
    is_fixed = set(starts).issuperset(leaves) and all(part.op not in EXPECTATIONS for part in term.walk())
    return apply("E", term) if is_fixed else term


def _looks_random(scope: Conditions, name: str, is_known: Callable[[str], bool]) -> bool:
    """Whether the prose calls it random, or custom or its other uses do and the user has not spoken of it."""
    atom, hidden = scope.origins.get(name, Provenance(None))
    if atom is None:
        is_sampled = bool(re.search(r"_\{[ijI]_", name))  # As the f_{i_t} of a stochastic gradient is.
        return is_sampled or not (scope.setting.declared["random"] or hidden <= scope.conditioned)
    if name.endswith("(") or spelled(atom.text) in scope.conditioned:
        return False
    sources = (letter for head, letter in scope.usage.conventions.sources if head == atom.head)
    is_made = any(name_key(letter) in scope.setting.declared["random"] for letter in sources)
    if is_made or atom.head in scope.usage.conventions.random:
        return True
    is_answered = bool(scope.setting.declared["random"]) and is_known(name)
    # An iterate is fixed given the past, but not under a plain expectation.
    is_iterate = atom.text in ITERATES and bool(letters_in(atom.sub) & {"t", "k"}) and not scope.conditioned
    is_estimate = "\u0302" in unicodedata.normalize("NFD", atom.text)
    is_customary = stem(atom.text) in _RANDOM_BY_CUSTOM or (
        (is_iterate or is_estimate) and not is_known(name)
    )
    return not is_answered and (is_customary or atom.head in scope.usage.random)


def _equated(facts: list[Term], random: set[str]) -> set[str]:
    """The random names, with those that a hypothesis equates to a random term."""
    return set(with_equated(Declarations(random=tuple(random)), facts).random)
