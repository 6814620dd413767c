"""The proof kernel: the only maker of theorems. docs/kernel.md describes it rule by rule."""

from vscheck.prover.kernel.context import Fact
from vscheck.prover.kernel.library import Checked, check_proofs
from vscheck.prover.kernel.limits import passing_to_the_limit
from vscheck.prover.kernel.proof import Proof
from vscheck.prover.kernel.syntax import ProofError

__all__ = ["Checked", "Fact", "Proof", "ProofError", "check_proofs", "passing_to_the_limit"]
