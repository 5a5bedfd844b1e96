"""A script that turns a .mat file on standard input into an .npz archive on standard output.

SciPy's MATLAB parser can crash the interpreter on a damaged file, so it gets a process of its own.
Members are named FORM/VARIABLE. The one argument is the most cells to load.
"""

import io
import math
import sys
from collections.abc import Iterator

import numpy as np
from scipy.io import loadmat, whosmat


def members(data: bytes, most_cells: int) -> Iterator[tuple[str, np.ndarray]]:
    variables = [variable for variable in whosmat(io.BytesIO(data)) if variable[2] != "struct"]
    # A sparse matrix of truth values is listed as "logical" too, so its shape says nothing of its size.
    cells = sum(math.prod(shape) for _, shape, holds in variables if holds not in ("sparse", "logical"))
    if cells > most_cells:
        raise ValueError(f"it gives {cells:,} cells; the limit is {most_cells:,}")
    loaded = loadmat(io.BytesIO(data), variable_names=[name for name, *_ in variables], spmatrix=False)
    for name, shape, _ in variables:
        if not isinstance(loaded[name], np.ndarray):
            loaded[name].tocsc().check_format(full_check=True)
            entries = loaded[name].tocoo()
            yield from [
                (f"shape/{name}", shape),
                (f"at/{name}", entries.coords),
                (f"entries/{name}", entries.data),
            ]
        elif loaded[name].dtype.kind in "biufc":
            yield from [(f"shape/{name}", shape), (f"dense/{name}", loaded[name])]
        else:
            texts = [np.ravel(entry) for entry in loaded[name].ravel()]
            if all(text.dtype.kind == "U" and len(text) == 1 for text in texts):
                yield f"names/{name}", np.array([text[0].strip() for text in texts])


if __name__ == "__main__":
    archive = io.BytesIO()
    np.savez(archive, **dict(members(sys.stdin.buffer.read(), int(sys.argv[1]))))  # type: ignore[arg-type]
    sys.stdout.buffer.write(archive.getbuffer())
