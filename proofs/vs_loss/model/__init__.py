"""The paper's notation and hypotheses, and the code that draws its data and runs descent."""
