"""Evaluates a formula on one instance."""
