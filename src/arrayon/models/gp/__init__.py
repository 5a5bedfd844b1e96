"""Models in which `W` is a Gaussian process on the entities' positions."""

from arrayon.models.gp.gplvm import GPLVM
from arrayon.models.gp.matrix_gp import MatrixGP
from arrayon.models.gp.random_function import RandomFunction

__all__ = ["GPLVM", "MatrixGP", "RandomFunction"]
