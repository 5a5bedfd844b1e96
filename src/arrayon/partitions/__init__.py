"""Random partitions of the unit square or cube. Nothing here knows of data."""

from arrayon.partitions.prior import sample

__all__ = ["sample"]
