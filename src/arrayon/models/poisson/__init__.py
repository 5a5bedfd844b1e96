"""Poisson factorisation, and the link that it shares with the degree-corrected blocks."""
