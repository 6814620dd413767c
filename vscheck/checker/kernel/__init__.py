"""The proof kernel: the only maker of theorems. docs/kernel.md describes it rule by rule."""

from vscheck.checker.kernel.context import Fact
from vscheck.checker.kernel.library import Checked, check_proofs
from vscheck.checker.kernel.limits import passing_to_the_limit
from vscheck.checker.kernel.proof import Proof
from vscheck.checker.kernel.syntax import ProofError

__all__ = ["Checked", "Fact", "Proof", "ProofError", "check_proofs", "passing_to_the_limit"]
