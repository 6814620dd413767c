"""The paper's lemmas and theorems with their proofs, and the sharper route to Theorem 1."""
