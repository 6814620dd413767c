"""Text among the formulas of a sampled claim: which symbol or observable each of its names means."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

from sympy import Basic, Expr, Symbol, evaluate

from vscheck.errors import InputError
from vscheck.expressions.language import observable, observables_in
from vscheck.expressions.symbolic import to_sympy
from vscheck.expressions.terms import Term, join
from vscheck.reading.names import bounded_alone, is_exponential_base, name_key, with_euler
from vscheck.reading.parser import parse, parse_formula, parse_term


class Vocabulary:
    """A name means what it does in the claim's SymPy formulas. Any other is a parameter if the settings
    give it a value, or if there are no settings, and else an observable.
    """

    def __init__(
        self,
        written: Iterable[Any],
        given: Iterable[Any],
        parameters: Callable[[], Collection[str] | None],
        integers: Collection[str],
    ) -> None:
        self._written, self._given, self._parameters = written, given, parameters
        self._integers = set(map(name_key, integers))

    def formula(self, text: Any) -> Any:
        """What is not text stays as it is."""
        return self._read(parse_formula(text)) if isinstance(text, str) else text

    def term(self, text: Any) -> Any:
        return self._read(parse_term(text)) if isinstance(text, str) else text

    def _read(self, term: Term) -> Basic:
        term = with_euler(term) if "e" in term.names and self._e_is_euler else term
        meanings = {Symbol(name): self._meaning(name) for name in term.names}
        written = to_sympy(term)
        with evaluate(False):  # Or a/a would become 1 before anyone asks whether it has a value.
            return written.xreplace(meanings)

    @cached_property
    def _e_is_euler(self) -> bool:
        texts = join("and", [parse(each) for each in self._written if isinstance(each, str)])
        bounded = bounded_alone(parse(each) for each in self._given if isinstance(each, str))
        return "e" not in {*self._known, *self._integers, *bounded} and is_exponential_base("e", texts)

    def _meaning(self, name: str) -> Expr:
        key = name_key(name)
        if key not in self._known:
            self._known[key] = self._parameter(name) if self._parameters() is None else observable(name)
        meaning = self._known[key]
        if meaning.args:
            raise InputError(f"{name} takes indices, which text cannot give it; write this formula in SymPy")
        return meaning

    def _parameter(self, name: str) -> Symbol:
        return Symbol(name, integer=True) if name_key(name) in self._integers else Symbol(name, real=True)

    @cached_property
    def _known(self) -> dict[str, Expr]:
        known = {name: self._parameter(name) for name in self._parameters() or ()}
        for node in self._written:
            if isinstance(node, Basic):
                known |= {symbol.name: symbol for symbol in node.free_symbols}
                known |= {term.meaning.name: term for term in observables_in(node)}
        return {name_key(name): meaning for name, meaning in known.items()}
