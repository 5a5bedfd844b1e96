"""Random partitions of the unit square or cube. Nothing here knows of data."""

from arrayon.partitions.classification import classify
from arrayon.partitions.enumeration import rectangulations
from arrayon.partitions.prior import sample

__all__ = ["classify", "rectangulations", "sample"]
