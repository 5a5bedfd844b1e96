"""Binary formats: NumPy, MATLAB, netCDF and Parquet. Sizes are checked before anything is loaded."""

import io
import math
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from arrayon.data.relational import MAX_ENUMERATED_CELLS
from arrayon.errors import ArrayonError
from arrayon.reading.construct import source_listing
from arrayon.reading.formats.content import check_expansion, open_archive, parsing
from arrayon.reading.interpret import with_axis_names
from arrayon.reading.labels import text_index
from arrayon.reading.listing import Listing, check_shape, check_size, sparse_listing
from arrayon.reading.options import Options
from arrayon.reading.questions import OpenQuestionError

Shape = tuple[int, ...]


def read_npy(data: bytes, options: Options) -> Listing:
    with parsing("NumPy"):
        _npy_header(io.BytesIO(data), len(data))
        source = np.load(io.BytesIO(data), allow_pickle=False)
    return source_listing(source, options)


def read_npz(data: bytes, options: Options) -> Listing:
    from scipy.sparse import load_npz

    with parsing("NumPy"), open_archive(data) as archive:
        shapes = {
            member.filename.removesuffix(".npy"): _npy_header(archive.open(member), member.file_size)
            for member in archive.infolist()
        }
        arrays = np.load(io.BytesIO(data), allow_pickle=False)
        if {"format", "shape", "data"} <= shapes.keys():
            check_shape(arrays["shape"])
            source = _checked_sparse(load_npz(io.BytesIO(data)))
        else:
            source = arrays[_choose_variable(shapes, options)]
    return source_listing(source, options)


def read_mat(data: bytes, options: Options) -> Listing:
    members = _matlab_members(data)
    shapes = {key[6:]: tuple(members[key].tolist()) for key in members if key.startswith("shape/")}
    name = _choose_variable(shapes, options)
    if f"dense/{name}" in members:
        listing = source_listing(members[f"dense/{name}"], options)
    else:
        sparse = sparse_listing(shapes[name], members[f"at/{name}"], members[f"entries/{name}"], options)
        listing = with_axis_names(sparse, options)
    names = [text_index(members[key]) for key in members if key.startswith("names/")]
    return listing if options.layout == "long" else _with_matching_labels(listing, names)


def read_netcdf(data: bytes, options: Options) -> Listing:
    import xarray

    engine = _netcdf_engine(data)
    with (
        parsing("netCDF"),
        xarray.open_dataset(io.BytesIO(data), engine=engine, create_default_indexes=False) as file,
    ):
        variable = file[_choose_variable({str(name): own.shape for name, own in file.items()}, options)]
        check_shape(variable.shape, math.prod(variable.shape))
        labels = {dim: variable[dim].to_numpy() for dim in variable.dims if dim in variable.coords}
        source = xarray.DataArray(variable.to_numpy(), labels, variable.dims)
    return source_listing(source, options)


def parquet_frame(data: bytes) -> pd.DataFrame:
    from pyarrow import parquet

    with parsing("Parquet"):
        described = parquet.read_metadata(io.BytesIO(data))
        groups = [described.row_group(group) for group in range(described.num_row_groups)]
        check_size(sum(group.num_rows for group in groups) * described.num_columns)
        check_expansion(sum(group.total_byte_size for group in groups), data)
        # As dictionaries, so that a long label is not copied for each of its rows.
        file = parquet.ParquetFile(io.BytesIO(data), read_dictionary=described.schema.names)
        return file.read(use_threads=False).to_pandas(use_threads=False)


def _choose_variable(shapes: Mapping[str, Shape], options: Options) -> str:
    """The one that is named, or else the only one with the most axes."""
    offered = ", ".join(f"{name!r} {shape}" for name, shape in shapes.items()) or "none"
    if options.variable is not None:
        if options.variable not in shapes:
            raise ArrayonError(f"Unknown variable {options.variable!r}. The file's arrays are: {offered}.")
        return options.variable
    ranks = {name: sum(size > 1 for size in shape) for name, shape in shapes.items() if len(shape) > 1}
    best = [name for name in ranks if ranks[name] == max(ranks.values())]
    if not best:
        raise ArrayonError(f"The file holds no array of two or more axes. Its arrays are: {offered}.")
    if len(best) > 1:
        raise OpenQuestionError(f"Which array is the data: {offered}?", *({"variable": own} for own in best))
    return best[0]


def _netcdf_engine(data: bytes) -> str:
    import h5py

    if data.startswith(b"CDF"):
        return "scipy"
    # Tried with h5py first, because h5netcdf prints a traceback as it discards a file that it half opened.
    with parsing("netCDF"), h5py.File(io.BytesIO(data)) as file:
        dict(file.attrs)
    return "h5netcdf"


def _npy_header(stream: IO[bytes], size: int) -> Shape:
    formats = np.lib.format
    read = (
        formats.read_array_header_1_0
        if formats.read_magic(stream) == (1, 0)
        else formats.read_array_header_2_0
    )
    shape, _, dtype = read(stream)
    if dtype.hasobject:
        raise ArrayonError(
            "The file holds pickled Python objects, which could run code and are never loaded."
        )
    if math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise ArrayonError(f"The header claims {math.prod(shape):,} cells, which the file does not hold.")
    return shape


def _checked_sparse(matrix: Any) -> Any:
    """SciPy trusts the index pointers of a compressed matrix unless it is told to check them."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix


def _matlab_members(data: bytes) -> Mapping[str, np.ndarray]:
    if data.startswith(b"MATLAB 7.3"):
        raise ArrayonError("MATLAB's v7.3 format is not read. Save the file with save(..., '-v7').")
    worker = [
        sys.executable,
        "-P",
        str(Path(__file__).with_name("matlab_worker.py")),
        str(MAX_ENUMERATED_CELLS),
    ]
    result = subprocess.run(worker, input=data, capture_output=True, check=False)
    with parsing("MATLAB"):
        if result.returncode:
            last_line = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise ValueError(last_line.partition(": ")[2] if result.returncode == 1 else "it is damaged")
        return np.load(io.BytesIO(result.stdout), allow_pickle=False)


def _with_matching_labels(listing: Listing, lists: Sequence[pd.Index]) -> Listing:
    """An axis takes as its labels the one list of distinct names that has its length."""
    matches = [[names for names in lists if len(names) == size and names.is_unique] for size in listing.shape]
    labels = tuple(
        found[0] if len(found) == 1 else own for found, own in zip(matches, listing.labels, strict=True)
    )
    alike = [axis for axis, own in enumerate(labels) if sum(own is other for other in labels) == 2]
    named_twice = len(alike) == 2 and len(matches[alike[0]]) == 1
    return replace(listing, labels=labels, shared=(alike[0], alike[1]) if named_twice else None)
