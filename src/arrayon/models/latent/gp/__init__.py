"""Models in which `W` is a Gaussian process on the entities' positions."""

from arrayon.models.latent.gp.gplvm import GPLVM
from arrayon.models.latent.gp.matrix_gp import MatrixGP
from arrayon.models.latent.gp.random_function import RandomFunction

__all__ = ["GPLVM", "MatrixGP", "RandomFunction"]
