"""Whether a term without variables is exactly zero."""

from vscheck.claims.terms import Term


def vanishes(term: Term) -> bool:
    from vscheck.claims.symbolic import to_sympy

    return bool(to_sympy(term, evaluate=True).expand() == 0)
