"""What the solver is told, and how it is asked."""
