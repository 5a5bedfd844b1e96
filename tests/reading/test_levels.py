"""Ordinal data: when it is the default, and the order that `levels` gives to text."""

import numpy as np
import pytest
from examples import QUICK

import arrayon
from arrayon.errors import ArrayonError

GRADES = ",x,y,z\nann,low,High,mid\nbob,high,,low\n"


def test_a_scale_from_zero_is_told_from_counts_by_its_top():
    rng = np.random.default_rng(0)
    assert arrayon.array(rng.integers(5, size=(20, 15))).kind == "ordinal"
    assert {arrayon.array(rng.poisson(mean, (20, 15))).kind for mean in (0.3, 1, 2, 3)} == {"count"}


def test_a_level_that_no_one_chose_is_still_a_level():
    assert arrayon.array([[1, 2, 5]]).levels == (1, 2, 3, 4, 5)
    assert arrayon.array([[2, 2, 3]], levels=range(1, 5)).levels == (1, 2, 3, 4)


def test_levels_order_text(saved, tmp_path):
    data = arrayon.read(saved(GRADES), levels="low,mid,high,top")
    assert (data.kind, data.categories) == ("ordinal", ("low", "mid", "high", "top"))
    np.testing.assert_array_equal(data.to_numpy(), [[0, 2, 1], [2, np.nan, 0]])
    posterior = arrayon.fit(data, "pmf", **QUICK)
    assert posterior.predict([("bob", "y")]).shape == (1, 4)
    row = posterior.predict_frame([("bob", "y")], 0.9999).iloc[0]
    assert (row["value_low"], row["value_high"]) == ("low", "top")
    assert np.exp(posterior.log_predictive([("bob", "y")], ["mid"])) == pytest.approx(row["p(mid)"])
    assert posterior.impute().loc["bob", "y"] == row["likeliest"]
    posterior.report(tmp_path / "page.html", arrayon.hold_out(data, "irm", **QUICK))
    assert "CRPS" in (tmp_path / "page.html").read_text()


def test_unlisted_text_is_the_lowest_level(saved):
    data = arrayon.read(
        saved("user,item,value\na,x,often\nb,y,rarely\n"), levels="rarely,often", unlisted="zero"
    )
    assert data.categories == ("(none)", "rarely", "often")
    assert data.to_numpy().tolist() == [[2, 0], [0, 1]]


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        ([["a", "b"]], {"kind": "ordinal"}, "--levels a,b"),
        ([["a", "b"]], {"levels": "a,c"}, "'b' is not among the levels"),
        ([["a", "b"]], {"levels": "a,b,A"}, "twice"),
        ([[1, 7]], {"levels": "1,2,3"}, "holds 7"),
        ([[1, 2]], {"levels": "2,1"}, "must rise"),
        ([[1, 2]], {"levels": "1,2", "kind": "real"}, "Only ordinal"),
        ([[3, 3]], {"kind": "ordinal"}, "two levels"),
    ],
)
def test_bad_levels_are_refused(source, options, cause):
    with pytest.raises(ArrayonError, match=cause):
        arrayon.array(source, **options)
