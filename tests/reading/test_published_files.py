import numpy as np
import pytest

import arrayon
from arrayon.errors import ArrayonError
from arrayon.reading.files import read

KOREA = {"encoding": "cp949", "axes": "1,3,PERIOD", "value": 5, "unlisted": "zero"}
MULTIPLEX = {"unlisted": "zero", "same_entities": "1,2", "undirected": True}

# The options that a file needs; then its shape, kind, direction, listed cells and their total.
READINGS = {
    "codex-s/train.txt": ({}, (2034, 42, 2034), "binary", "directed", 32_888, 32_888),
    "wn18rr/train.txt": ({}, (40_559, 11, 40_559), "binary", "directed", 86_835, 86_835),
    "as20graph.txt": ({}, (6474, 6474), "binary", "undirected", 12_572 + 1323, 12_572 + 1323),
    "flights-airport.csv": ({"unlisted": "zero"}, (305, 305), "count", "directed", 5366, 7_009_728),
    "reg_flow.csv": ({}, (11, 9, 9), "count", "directed", 887, 336_969_063),
    "korea_migration.csv": (KOREA, (17, 17, 205), "count", "directed", 44_433, 415_767_845),
    "EUAirTransportation_multiplex.edges": (MULTIPLEX, (37, 417, 417), "binary", "undirected", 3588, 3588),
    "example_tsv.txt": ({}, (38, 29), "real", None, 1102, 137.10147127),
    "rc_two_cats.txt": ({}, (38, 29), "real", None, 1102, 137.10147127),
    "karate.mtx": ({}, (34, 34), "binary", "undirected", 78, 78),
    "lp_afiro.mtx": ({}, (27, 51), "real", None, 102, 44.37),
    "football.graphml": ({}, (115, 115), "binary", "undirected", 613, 613),
    "celegansneural.gml": ({"duplicates": "sum"}, (297, 297), "count", "directed", 2345, 8819),
    "Padgett_Florentine_Families.paj": ({}, (16, 16, 2), "binary", "undirected", 35, 35),
    "3D_12031.tns": ({}, (100, 80, 60), "count", None, 12_031, 24_000),
    "synapse_count_matrices.xlsx": ({"sheet": "Dataset8"}, (224, 180), "count", None, 2186, 7970),
}


@pytest.mark.parametrize("name", READINGS)
def test_reading(real_files, name):
    options, *expected, total = READINGS[name]
    data = read(real_files / name, **options)
    direction = data.shared and ("undirected" if data.undirected else "directed")
    assert [data.shape, data.kind, direction, len(data.cells)] == expected
    assert data.values.sum() == pytest.approx(total, rel=1e-10)


@pytest.mark.parametrize("name", [name for name, (options, *_) in READINGS.items() if options])
def test_a_file_that_needs_options_names_them(real_files, name):
    with pytest.raises(ArrayonError, match=f"--{next(iter(READINGS[name][0]))}"):
        read(real_files / name)


@pytest.mark.parametrize("name", READINGS)
def test_the_default_model_fits_it(real_files, name):
    data = read(real_files / name, **READINGS[name][0])
    fit = arrayon.fit(data, chains=1, warmup=2, draws=1, seed=0).fit
    assert np.isfinite(fit.log_predictive(data.cells[:100], data.values[:100])).all()
