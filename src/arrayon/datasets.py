"""The data sets of Kemp et al. (2006) and Lloyd et al. (2012), downloaded on first use."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arrayon.data.relational import RelationalArray
from arrayon.errors import ArrayonError, check_choice
from arrayon.reading.interpret import interpret
from arrayon.reading.labels import text_index
from arrayon.reading.listing import dense_listing
from arrayon.reading.options import Options

__all__ = ["NAMES", "load"]

_GITHUB = "https://raw.githubusercontent.com"
_FOLDERS = {
    ".mat": f"{_GITHUB}/probsys/hierarchical-irm/6e987386ec4b0a36b69824f265cda20fdaa55222/examples/datasets",
    ".csv": f"{_GITHUB}/jamesrobertlloyd/church-irm/65e96f813387099be3d2b90819a89b2a708b9676/data/raw",
}
_RELATIONS = Options(same_entities=(0, 1), undirected=False, self_loops=True)
_GRAPH = Options(undirected=True, self_loops=False)


class _Source(NamedTuple):
    file: str
    sha256: str
    options: Options = _GRAPH
    axes: tuple[str, ...] = ("source", "target")
    variable: str = ""
    label_variables: tuple[str, ...] = ()


_SOURCES = {
    "kinship": _Source(
        "alyawarradata.mat",
        "0e3b39e139291e4efd5e62faa55896ca96c70cd0c925da0d0a3b92d330883cb0",
        _RELATIONS,
        ("head", "tail", "relation"),
        "Rs",
    ),
    "umls": _Source(
        "uml.mat",
        "451db269162875d0f6ca00e0ffddee2e26f4781770cd98fdfcea5210756bb5f6",
        _RELATIONS,
        ("head", "tail", "relation"),
        "Rs",
        ("names", "names", "relnames"),
    ),
    "nations": _Source(
        "dnations.mat",
        "c8317e39bdf831957a3b3748c8b9135ea44f4d5afad2f735e0d61bef9fd7f5ab",
        _RELATIONS,
        ("head", "tail", "relation"),
        "R",
        ("countrynames", "countrynames", "relnnames"),
    ),
    "animals": _Source(
        "50animalbindat.mat",
        "c24f28c1b72a05b7a84fe3a4ec17902392ee9a997d5d8858b204349156fa7a1d",
        Options(),
        ("animal", "feature"),
        "data",
        ("names", "features"),
    ),
    "highschool": _Source(
        "HighSchool.csv", "7fdd54384280677674a5ace9b4eff41048d580a942c9d8e40b4109bfb29a00be"
    ),
    "nips": _Source("NIPS.csv", "5af097c49008b0513fef6eb67e5f8dd1c870b6d0cfa402a617712940e97f499f"),
    "protein": _Source("Protein.csv", "09267e6b2b7d18f9f771e2afd5d32747320471934452f79cff1ba60e27537d21"),
}
NAMES = tuple(_SOURCES)


def load(name: str) -> RelationalArray:
    """One of `NAMES`, from the folder that ARRAYON_DATA names if it is there, or else from the cache."""
    check_choice("data set", name, NAMES)
    source = _SOURCES[name]
    path = _local_copy(source) or _download(source)
    if source.variable:
        from scipy.io import loadmat

        variables = loadmat(path, simplify_cells=True, spmatrix=False)
        grid = variables[source.variable]
        labels = [text_index(variables[names]) for names in source.label_variables]
    else:
        grid, labels = np.loadtxt(path, delimiter=","), []
    return interpret(dense_listing(grid, source.options, labels, source.axes), source.options)


def _local_copy(source: _Source) -> Path | None:
    folder = os.environ.get("ARRAYON_DATA")
    if not folder or not (path := Path(folder, source.file)).is_file():
        return None
    if hashlib.sha256(path.read_bytes()).hexdigest() != source.sha256:
        raise ArrayonError(f"{path} is not the published file: its SHA-256 should be {source.sha256}.")
    return path


def _download(source: _Source) -> Path:
    import pooch

    url = f"{_FOLDERS[Path(source.file).suffix]}/{source.file}"
    try:
        return Path(pooch.retrieve(url, f"sha256:{source.sha256}", source.file, pooch.os_cache("arrayon")))
    except (OSError, ValueError) as error:
        cause = "its SHA-256 is wrong" if type(error) is ValueError else type(error).__name__
        raise ArrayonError(
            f"Cannot download {url} ({cause}). Put the file in a folder and set ARRAYON_DATA to that folder."
        ) from error
