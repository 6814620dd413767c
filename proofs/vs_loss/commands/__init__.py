"""The paper's own commands, `instance` and `sweep`."""
