"""Models in which each entity is a vector, and `W` a product of vectors or a distance between them."""

from arrayon.models.latent.factors.additive import Additive
from arrayon.models.latent.factors.distance import LatentDistance
from arrayon.models.latent.factors.eigenmodel import Eigenmodel
from arrayon.models.latent.factors.factorization import Factorization

__all__ = ["Additive", "Eigenmodel", "Factorization", "LatentDistance"]
