"""The VS-loss paper as a package: `proofs/vs_loss/strategies.py` is `vscheck.paper.strategies`."""

from pathlib import Path

_here = Path(__file__).resolve().parent
# The wheel carries `proofs/` inside the package, and a checkout has it beside the package.
FOLDER = (_here if (_here / "proofs").is_dir() else _here.parent) / "proofs" / "vs_loss"
__path__ = [str(FOLDER)]
