"""What `vscheck instance` reports of one data set, beside the lemmas."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from sympy import Integer

from vscheck import Claim, Instance, Observed, Point, at, evaluate, exact
from vscheck.numerics.svm import NotSeparable, NotVerified

from ..cited.lemma_6 import lemma_6
from ..model.data import GROUPS, Dataset
from ..model.mixture import mixture, scaled_ratios
from ..model.notation import worst_group_error
from ..model.regime import C1, A, B, C, D
from ..model.settings import Setting, cautious, named_loss
from ..results.inner_products import gram_form
from ..results.sharp_ratio import sharp_cap, sharp_invariant
from ..results.theorem_1 import for_every_C0
from .certificate import certify


def applies(claim: Claim) -> bool:
    """The claims about one training set, as repaired. The rest underlie the model itself."""
    if claim.erratum or claim.id.endswith(".repaired") or (claim.cited and claim is not lemma_6):
        return False
    # The SVM's lemmas have levels that no data set gives, and the extensions train in other ways.
    if claim.id.startswith(("svm.", "extension.")):
        return False
    return claim.model is mixture and claim not in (gram_form, sharp_cap, sharp_invariant, for_every_C0)


def largest_constant(point: Point) -> float | None:
    """The largest C with which Assumption 2 holds. None if the means are not known."""
    if "R_plus" not in point:
        return None
    sides = [
        (at(each.formula.lhs, point), at(each.formula.rhs, {**point, "C0": Integer(1)}))
        for each in (A, B, C, D)
    ]
    return min(float((have / need).evalf(20)) for have, need in sides if need != 0)


def training(data: Dataset, point: Point, loss: str, eta: Any = None) -> Setting:
    """The problem with a named loss. The default step is the paper's, repaired, which every lemma allows."""
    setting = {**point, **named_loss(loss, point), "c1": C1}
    # Explicit data need not have norms near √d.
    scale = max(point["d"], exact(float(data.gram.diagonal().max())) / 2)
    return setting | {"eta": cautious(setting | {"d": scale}) if eta is None else exact(eta)}


class Training:
    """Passes a run's blocks on to the lemmas, and keeps its summary."""

    def __init__(self, data: Dataset, point: Point, instance: Instance) -> None:
        self.certificate = certify(data, point)
        self.point, self.ratio, self.last = point, 0.0, dict[str, Any]()
        self.instance = replace(instance, blocks=self._noting(instance.blocks))

    def _noting(self, blocks: Iterable[Observed]) -> Iterator[Observed]:
        for block in blocks:
            ratios = scaled_ratios(self.point, block)
            self.ratio, self.last = float(np.max(ratios, initial=self.ratio)), dict(block)
            yield block

    def summary(self, steps: int) -> dict[str, Any]:
        for _ in self.instance.blocks:  # Whatever the lemmas left unread.
            pass
        correlation = self.last.get("correlation")
        return {
            "steps": steps,
            "eta": float(self.point["eta"]),
            "norm": _finite(self.last["norm"][-1]),
            "correlation": None if correlation is None else [_finite(each) for each in correlation[:, -1]],
            "max_scaled_ratio": _finite(self.ratio),
            "certificate": asdict(self.certificate),
            **limit_of(self.instance),
        }


def limit_of(instance: Instance) -> dict[str, Any]:
    """The solution of (14), or why there is none."""
    values = instance.values
    try:
        separator = values["separator"]()
    except (NotSeparable, NotVerified) as error:
        return {
            "separable": False if isinstance(error, NotSeparable) else None,
            "limit": None,
            "limit_note": str(error),
        }
    limit = {
        "norm": separator.norm,
        "support_fraction": float(separator.support.mean()),
        "worst_group_error": None,
    }
    if "projection" in values:
        limit["worst_group_error"] = error_of(values["limit_correlation"](np.array(GROUPS)))
    return {"separable": True, "limit": limit}


def error_of(correlations: Sequence[float]) -> float:
    """Lemma 3."""
    return evaluate(worst_group_error, {"limit_correlation": correlations})


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
