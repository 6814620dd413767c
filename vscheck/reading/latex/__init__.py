"""Reads LaTeX formulas into terms.

`tokens` and `atoms` find what a formula shows on the page. `usage` gathers how its letters are used, here and
elsewhere. `scope`, `names`, `binders`, `operators`, `factors`, `arithmetic` and `conditions` give it a
meaning, each built on the one before, and `claims` puts a goal and its hypotheses together. `views` brings
what the prover has no words for into its language, with `past`, `noise`, `tables`, `points` and `quadratics`.
"""
