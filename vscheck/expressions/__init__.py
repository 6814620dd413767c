"""The language of claims: terms and formulas, where they have values, and their exact evaluation."""
