"""Models in which each node has some of an unknown number of binary features."""

from arrayon.models.latent.features.model import LatentAttribute, LatentFeature

__all__ = ["LatentAttribute", "LatentFeature"]
