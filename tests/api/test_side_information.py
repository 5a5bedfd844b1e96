"""Covariates, attributes, similarities and time, as a user meets them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import arrayon
from arrayon.answers.forecasts import Outlook
from arrayon.answers.group_traits import group_traits
from arrayon.data import splits

SHORT = {"chains": 1, "warmup": 30, "draws": 10, "seed": 0, "jobs": 1}
NAMES = [f"p{place}" for place in range(30)]


def pairs(names, **more):
    grid = pd.MultiIndex.from_product([names, names, *more.values()], names=["sender", "receiver", *more])
    return grid.to_frame(index=False).query("sender != receiver").reset_index(drop=True)


@pytest.fixture(scope="module")
def office():
    """People of one team are tied, and those who sit far apart are not. Age does nothing."""
    rng, ties = np.random.default_rng(0), pairs(NAMES)
    people = pd.DataFrame({"name": NAMES, "team": list("ab") * 15, "age": rng.normal(40, 9, 30).round()})
    team = people.set_index("name")["team"]
    alike = ties["sender"].map(team) == ties["receiver"].map(team)
    ties["metres"] = rng.uniform(0, 40, len(ties)).round(1)
    return ties.assign(tie=rng.binomial(1, expit(3 * alike - 0.1 * ties["metres"]))), people


@pytest.fixture(scope="module")
def described(office):
    return arrayon.array(office[0], value="tie", covariates="metres", attributes=office[1])


@pytest.fixture(scope="module")
def stack(described):
    return arrayon.fit(described, arrayon.Stack(["irm", "pmf"]), **SHORT)


@pytest.fixture(scope="module")
def years():
    """Each pair's value walks at random."""
    table = pairs(NAMES[:12], year=range(2001, 2009))
    steps = np.random.default_rng(0).normal(size=(12 * 11, 8)) * [3, *[1] * 7]
    return table.assign(value=steps.cumsum(axis=1).ravel())


def test_effects_are_the_planted_ones_in_the_users_units(described):
    effects = arrayon.fit(described, "additive", chains=2, warmup=60, draws=100, seed=0).effects(0.99)
    for name, truth in {"metres": -0.1, "same team": 3, "gap in age": 0}.items():
        assert effects.loc[name, "low"] < truth < effects.loc[name, "high"], name
    assert effects.loc["metres", "high"] < -0.05


def test_a_model_that_cannot_use_side_information_says_so(described):
    with pytest.warns(UserWarning, match="covariates"):
        posterior = arrayon.fit(described, "irm", **SHORT)
    with pytest.raises(arrayon.ArrayonError, match="additive"):
        posterior.effects()


def test_tables_are_matched_by_label_and_files_read_as_frames_do(office, described, tmp_path):
    ties, people = office
    ties.to_csv(tmp_path / "ties.csv", index=False)
    text = people.iloc[::-1].to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "people.csv").write_text(f"Staff in 2020\n\n{text}")
    read = arrayon.read(
        tmp_path / "ties.csv", value="tie", covariates="metres", attributes=tmp_path / "people.csv"
    )
    cells = [("p0", "p1"), ("p4", "p2")]
    found = [arrayon.fit(own, "additive", **SHORT).predict(cells) for own in (read, described)]
    np.testing.assert_allclose(*found, rtol=1e-3)


def test_side_information_that_would_mislead_is_refused(office):
    ties, people = office
    with pytest.raises(arrayon.ArrayonError, match="give the links away"):
        arrayon.array(ties.query("tie == 1").drop(columns="tie"), value="none", covariates="metres")
    with pytest.raises(arrayon.ArrayonError, match="copies the values"):
        arrayon.array(ties.assign(again=2 * ties["tie"]), value="tie", covariates="again,metres")
    with pytest.raises(arrayon.ArrayonError, match="label"):
        arrayon.array(
            ties, value="tie", covariates="metres", attributes=people.assign(name="x" + people["name"])
        )
    with pytest.raises(arrayon.ArrayonError, match="twice"):
        arrayon.array(ties, value="tie", covariates="metres", attributes=pd.concat([people, people[:1]]))
    with pytest.warns(UserWarning, match="'floor' is constant"):
        arrayon.array(ties.assign(floor=1), value="tie", covariates="floor,metres")


def test_a_fit_is_saved_with_its_side_information(stack, tmp_path):
    stack.save(tmp_path / "fit.nc")
    again, cells = arrayon.load(tmp_path / "fit.nc"), [("p0", "p1"), ("p4", "p2")]
    np.testing.assert_allclose(again.predict(cells), stack.predict(cells), rtol=1e-3)
    pd.testing.assert_frame_equal(again.effects(), stack.effects(), rtol=1e-2)
    assert again.data.side_facts() == stack.data.side_facts()


def test_cells_may_bring_their_own_covariates(stack):
    near, far = (
        stack.predict(pd.DataFrame({"sender": ["p0"], "receiver": ["p2"], "metres": [own]}))
        for own in (0, 40)
    )
    assert near > far + 0.2


def test_a_new_entity_is_predicted_from_its_attributes(stack):
    wider = stack.extend(attributes=pd.DataFrame({"name": ["new"], "team": ["a"], "age": [35]}))
    chances = wider.predict([("new", name) for name in NAMES])
    assert chances[0::2].mean() > chances[1::2].mean() + 0.2


def test_an_exposure_scales_the_mean():
    rng, table = np.random.default_rng(0), pairs(NAMES[:15])
    table["hours"] = rng.uniform(1, 20, len(table))
    data = arrayon.array(table.assign(calls=rng.poisson(2 * table["hours"])), value="calls", exposure="hours")
    cells = pd.DataFrame({"sender": ["p0"], "receiver": ["p1"], "hours": [100]})
    assert arrayon.fit(data, "additive", **SHORT).predict(cells) == pytest.approx(200, rel=0.3)


def test_contacts_are_counted_by_period():
    contacts = pd.DataFrame(
        {
            "from": list("aaab"),
            "to": list("bbbc"),
            "when": ["2020-01-05", "2020-01-20", "2020-03-01", "2020-03-02"],
        }
    )
    data = arrayon.array(contacts, time="when", every="month")
    assert (data.kind, data.shape, sorted(data.values)) == ("count", (3, 3, 3), [1, 1, 2])


def test_forecasts_follow_the_past_and_widen_with_the_horizon(years):
    data = arrayon.array(years, value="value", time="year")
    posterior, last = arrayon.fit(data, arrayon.Stack(["irm"]), **SHORT), years.query("year == 2008")
    soon, later = (
        posterior.predict_frame(last.drop(columns="value").assign(year=own)) for own in (2009, 2012)
    )
    assert np.corrcoef(soon["mean"], last["value"])[0, 1] > 0.95
    assert (
        1.2 * (soon["value_high"] - soon["value_low"]).mean()
        < (later["value_high"] - later["value_low"]).mean()
    )


def test_no_later_period_reaches_a_forecast(years):
    def forecast(table):
        sizes = pd.DataFrame({"name": table["sender"], "year": table["year"], "size": table["value"]})
        sizes = sizes.groupby(["name", "year"], as_index=False).mean()
        data = arrayon.array(table, value="value", time="year", attributes=sizes)
        split = splits.hold_out(data, 0.125, 0, "year")
        fit = arrayon.fit(split.train, arrayon.Stack(["irm"]), **SHORT).fit
        return Outlook.of(fit).mean(split.cells)

    changed = years.assign(value=years["value"].where(years["year"] < 2008, 50 - years["value"]))
    np.testing.assert_array_equal(forecast(years), forecast(changed))


def test_a_plot_marks_an_attribute_in_the_order_of_its_rows(stack):
    figure = stack.plot(by="clusters", annotate="Team")
    panel = figure.axes[0]
    teams = [int(label.get_text()[1:]) % 2 for label in panel.get_yticklabels()]
    colours = panel.child_axes[0].images[0].get_array()[:, 0, 0]
    assert len(set(zip(teams, colours, strict=True))) == len(set(colours)) == 2
    assert {"team: a", "team: b"} < {text.get_text() for text in figure.legends[0].get_texts()}
    assert stack.plot(annotate="age").axes[-1].get_ylabel() == "age"
    with pytest.raises(arrayon.ArrayonError, match=r"\['team', 'age'\]"):
        stack.plot(annotate="height")


def test_random_groups_are_seldom_said_to_differ(described):
    rng = np.random.default_rng(0)
    assert sum(len(group_traits(described, 0, rng.integers(4, size=30))) > 0 for _ in range(100)) <= 8
    assert set(group_traits(described, 0, np.arange(30) % 2)["attribute"]) == {"team: a", "team: b"}


@pytest.mark.parametrize("times", [(43845, 43904), (2019, 2020), (20200115, 20200314)])
def test_numbers_that_may_not_be_seconds_are_not_read_as_seconds(times):
    contacts = pd.DataFrame({"from": ["a", "b"], "to": ["b", "a"], "when": times})
    with pytest.raises(arrayon.ArrayonError, match="may be seconds or"):
        arrayon.array(contacts, time="when", every="month")


def test_a_slip_of_case_makes_no_category_and_a_total_no_entity(office):
    ties, people = office
    slipped = people.assign(team=["A", *people["team"][1:]])
    assert arrayon.array(ties, value="tie", covariates="metres", attributes=slipped).side.attributes[
        0
    ].categories == ("a", "b")
    total = pd.DataFrame({"name": ["Total"], "age": [people["age"].sum()]})
    with pytest.raises(arrayon.ArrayonError, match="adds up the others"):
        arrayon.array(ties, value="tie", covariates="metres", attributes=pd.concat([people, total]))
