"""Text among the formulas of a sampled claim: which symbol or observable each of its names means."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

from sympy import Basic, Expr, Symbol, evaluate

from vscheck.errors import InputError
from vscheck.expressions.language import observable, observables_in
from vscheck.expressions.symbolic import to_sympy
from vscheck.expressions.terms import Term
from vscheck.reading.parser import parse_formula, parse_term
from vscheck.reading.tokens import canonical_name


class Vocabulary:
    """A name means what it does in the claim's SymPy formulas. Any other is a parameter if the settings
    give it a value, or if there are no settings, and else an observable.
    """

    def __init__(
        self,
        written: Iterable[Any],
        parameters: Callable[[], Collection[str] | None],
        integers: Collection[str],
    ) -> None:
        self._written, self._parameters, self._integers = written, parameters, integers

    def formula(self, text: Any) -> Any:
        """What is not text stays as it is."""
        return self._read(parse_formula(text)) if isinstance(text, str) else text

    def term(self, text: Any) -> Any:
        return self._read(parse_term(text)) if isinstance(text, str) else text

    def _read(self, term: Term) -> Basic:
        meanings = {Symbol(name): self._meaning(name) for name in term.names}
        written = to_sympy(term)
        with evaluate(False):  # Or a/a would become 1 before anyone asks whether it has a value.
            return written.xreplace(meanings)

    def _meaning(self, name: str) -> Expr:
        if name not in self._known:
            self._known[name] = self._parameter(name) if self._parameters() is None else observable(name)
        meaning = self._known[name]
        if meaning.args:
            raise InputError(f"{name} takes indices, which text cannot give it; write this formula in SymPy")
        return meaning

    def _parameter(self, name: str) -> Symbol:
        return Symbol(name, integer=True) if name in self._integers else Symbol(name, real=True)

    @cached_property
    def _known(self) -> dict[str, Expr]:
        known = {name: self._parameter(name) for name in self._parameters() or ()}
        for node in self._written:
            if isinstance(node, Basic):
                known |= {symbol.name: symbol for symbol in node.free_symbols}
                known |= {term.meaning.name: term for term in observables_in(node)}
        return {canonical_name(name): meaning for name, meaning in known.items()}
