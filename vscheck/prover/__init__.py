"""The scalar prover."""
