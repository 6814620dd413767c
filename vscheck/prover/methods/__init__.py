"""The ways of showing that a problem has no solution. Each proposes a certificate for the checker."""
