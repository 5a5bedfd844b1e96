"""Local evidence about a binary cell: what the cells next to it say, which latent variables cannot see.

No feature depends on the cell's own value. Saved fits hold coefficients by feature name, so a feature's
meaning must never change; give a new one a new name.
"""
