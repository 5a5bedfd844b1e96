"""Draw the manual's pictures of fits, into the folder that is given."""

import sys
from pathlib import Path

import arrayon

folder = Path(sys.argv[1])
protein = arrayon.fit(arrayon.datasets.load("protein"), arrayon.RandomFunction(dim=1), chains=2, seed=0)
protein.plot(by="draw").savefig(folder / "protein.png", dpi=80)
kinship = arrayon.fit(arrayon.datasets.load("kinship"), "cubic", chains=1, seed=0)
kinship.plot(by="draw").savefig(folder / "kinship.png", dpi=80)
