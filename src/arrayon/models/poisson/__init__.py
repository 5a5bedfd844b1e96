"""Poisson factorisation."""
