import pytest


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Writes text or bytes to a file of this name and returns its path."""
    folder = tmp_path_factory.mktemp("files")

    def save(content, name="data.csv"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name

    return save


@pytest.fixture(scope="session")
def entries():
    """The nonzero cells of an array by their labels."""

    def of(data):
        names = [labels[positions] for labels, positions in zip(data.labels, data.cells.T, strict=True)]
        values = [data.categories[int(value)] if data.categories else value for value in data.values]
        return {cell: value for cell, value in zip(zip(*names, strict=True), values, strict=True) if value}

    return of
