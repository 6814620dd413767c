from sympy import Abs, log, sqrt

from vscheck import Claim, Model, examples, for_all, grid, integers, observable, reals, replace

(n,) = integers("n")
c, delta = reals("c delta")
(i,) = examples("i", n)
g = observable("g", i)

likely = Claim(
    "likely",
    constants={c: 1.5},
    fails_with_probability=delta,
    holds=for_all(i, Abs(g(i)) <= c * sqrt(log(2 * n / delta))),
    model=Model(lambda rng, n: {"g": rng.standard_normal(n)}, grid(n=[1, 30], delta=0.25)),
    controls=[replace(c, 0.1)],
)
sure = likely.variant("sure", constants={c: 0.5}, fails_with_probability=None, expect="refuted")
