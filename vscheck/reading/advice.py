"""What to tell a user whose text has a function that is not known."""

import re
import unicodedata

_KNOWN = "exp, log, sqrt, abs, min, max, floor, ceil, Q, sum, prod and for_all"
_RANDOM = "claims cannot state expectations, variances or probabilities; name the quantity with a variable"
# By the name in plain letters, so that 𝔼 is E.
_INSTEAD = {
    r"(?i:log_?(\d+))": r"write log(…)/log(\1)",
    r"log_(\w+)": r"write log(…)/log(\1)",
    "lg": "write log(…)/log(2), or log(…)/log(10)",
    r"(E|P|Pr|Prob|[Vv]ar|[Cc]ov)(_\w+)?": _RANDOM,
    "O|o|Õ|Θ|Theta|Ω|Omega": "write A <~ B for A = O(B), and A >~ B for A = Ω(B)",
    "(?i:sinh)": "write (exp(x) - exp(-x))/2",
    "(?i:cosh)": "write (exp(x) + exp(-x))/2",
    "(?i:tanh)": "write (exp(2*x) - 1)/(exp(2*x) + 1)",
    "(?i:sigmoid|expit)": "write 1/(1 + exp(-x))",
    "(?i:relu)": "write max(x, 0)",
    "(?i:pow)": "write a^b",
    "Φ|Phi": "for the Gaussian distribution function, write 1 - Q(x)",
}


def unknown_function(name: str) -> str:
    """A product is offered only for a name that could be a number's.

    >>> unknown_function("log2")
    'log2(…) is not read; write log(…)/log(2)'
    """
    plain = unicodedata.normalize("NFKC", name)
    for pattern, advice in _INSTEAD.items():
        if match := re.fullmatch(pattern, plain):
            return f"{name}(…) is not read; {match.expand(advice)}"
    if re.fullmatch(r"(?i:(a|arc)?(sin|cos|tan|cot)h?|erfc?|sg?n|sign|det|tr|binom\w*|factorial|KL)", plain):
        return f"{name} is not one of {_KNOWN}"
    return (
        f"{name} is not one of {_KNOWN}; if it is a function, write out its formula, "
        f"and if it is a number, write {name}*(…)"
    )
