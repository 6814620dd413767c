"""Exact and interval arithmetic on terms: signs, ranges, normal forms and derivatives."""
