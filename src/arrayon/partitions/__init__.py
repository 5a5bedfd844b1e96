"""Random partitions of the unit square or cube. Nothing here knows of data."""
