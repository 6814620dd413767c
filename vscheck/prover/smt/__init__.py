"""What guides the use of the solver, and need not be trusted."""
