import base64
import csv
import gzip
import io
import json
import re
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import arrayon
from arrayon.answers.overview import Overview
from arrayon.data.folds import holdout
from arrayon.errors import ArrayonError
from arrayon.evaluation.scores import HeldOut, evaluate
from arrayon.report.calibration_chart import calibration_views
from arrayon.report.page import write_report
from arrayon.report.wording import headline


def quick_fit(data, model="irm"):
    return arrayon.fit(data, model, chains=2, warmup=5, draws=5, jobs=1, seed=0).fit


def report(folder, data, model="irm", *, scored=False, **options):
    split = holdout(data, 0.2) if scored else None
    held = split and evaluate(quick_fit(split.train, model), split)
    write_report(folder / "report.html", Overview(quick_fit(data, model)), {"seed": 0}, held, **options)
    return folder / "report.html"


@contextmanager
def opened(browser, path, **device):
    """The drawn page. Afterwards it must have logged no error and asked for nothing but itself."""
    page, faults = browser.new_page(**{"viewport": {"width": 1100, "height": 900}} | device, offline=True), []
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on(
        "request",
        lambda request: request.url.startswith((path.as_uri(), "blob:")) or faults.append(request.url),
    )
    page.goto(path.as_uri())
    page.wait_for_function("() => !document.querySelector('.chart:not([data-shown])')")
    yield page
    page.close()
    assert faults == []


def choose(page, chart, index):
    page.select_option(f"#{chart} select", index=index)
    page.wait_for_selector(f"#{chart}[data-shown='{index}']")


def hover(page, row, column, shape):
    """The lines of the hover box over a cell of the sorted array."""
    area = page.locator("#array .nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    page.mouse.move(0, 0)
    page.wait_for_selector("#array .hovertext", state="detached")
    across, down = (column + 0.5) / shape[1], (row + 0.5) / shape[0]
    page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])
    page.wait_for_selector("#array .hovertext")
    return page.locator("#array .hovertext .line").all_text_contents()


@pytest.mark.parametrize("kind", ["binary", "categorical", "count", "real"])
def test_every_kind_of_data_has_every_section_and_working_menus(browser, planted, tmp_path, kind):
    with opened(browser, report(tmp_path, planted(kind, (14, 14)), scored=True)) as page:
        assert "beats the base rate" in page.inner_text("header")
        for section in ("scores", "blocks", "groups", "suggestions", "surprises", "check"):
            assert page.locator(f"#{section} tbody tr").count() > 0
        for chart in ("calibration", "array", "traces"):
            for index in range(1, page.locator(f"#{chart} option").count()):
                before = page.locator(f"#{chart} .plot").text_content()
                choose(page, chart, index)
                assert page.locator(f"#{chart} .plot").text_content() != before
        assert not re.search(r"\b(nan|None|undefined)\b", page.inner_text("main"))


def test_hover_boxes_show_the_chosen_slice_and_the_cube_turns(browser, planted, tmp_path):
    data = planted("count", (6, 7, 3))
    with opened(browser, report(tmp_path, data)) as page:
        for index in (2, 0):
            choose(page, "array", index)
            layer = page.locator("#array option:checked").text_content()
            for row, column in [(0, 0), (5, 2), (3, 6)]:
                first, second, shown, _ = hover(page, row, column, (6, 7))
                value = data.values_at([[int(name[-1]) for name in (first, second, layer)]])[0]
                assert shown == ("no value" if np.isnan(value) else f"value: {value:.0f}")
        eye = "() => document.querySelector('#cube .plot').layout.scene.camera.eye.x"
        before = page.evaluate(eye)
        canvas = page.locator("#cube canvas").last
        canvas.drag_to(
            canvas, source_position={"x": 300, "y": 300}, target_position={"x": 450, "y": 300}, steps=3
        )
        page.wait_for_function(f"() => ({eye})() !== {before}")
        buttons = page.locator(".modebar-btn").evaluate_all("all => all.map(one => one.dataset.title)")
        assert buttons
        assert not re.search("cloud|share|studio", " ".join(buttons), re.IGNORECASE)


def test_labels_stay_text(browser, planted, awkward, tmp_path):
    labels = [label[-36:] for label in awkward]
    axes, categories = ("<i>%{z}</i>", "mean", "$c$"), tuple(label[:24].strip() for label in labels[1:4])
    data = planted("categorical", (10, 10, 3), labels=labels, axes=axes, categories=categories)
    with opened(browser, report(tmp_path, data, "pmf", title=awkward[0])) as page:
        assert page.inner_text("h1") == awkward[0]
        assert set(page.locator("#array .ytick").all_text_contents()) == set(labels)
        assert set(page.locator("#array .colorbar text").all_text_contents()) >= set(categories)
        boxes = [hover(page, row, 0, (10, 10)) for row in range(10)]
        assert {box[0] for box in boxes} == {f"{axes[0]}: {label}" for label in labels}
        named = set(page.locator("#positions .textpoint").all_text_contents())  # only those that have room
        assert {name for name in named if "…" not in name} <= set(labels)
        assert any(name.startswith("$") for name in named)
        assert all(label in page.text_content("#groups") for label in labels)
        assert page.locator("main script, main img:not(.still), main i").count() == 0
        assert page.evaluate("window.ran") is None


def test_a_large_sparse_graph_is_binned(browser, sparse_graph, tmp_path):
    path = report(tmp_path, sparse_graph(2000, 2, 8000, undirected=True, self_loops=False))
    with opened(browser, path) as page:
        assert "A pixel stands for 13 rows by 13 columns" in page.inner_text("#array figcaption")
        assert re.fullmatch(r"head: n\d+ and 12 more", hover(page, 0, 1, (2, 2))[0])
        assert "--holdout 0.2" in page.inner_text("#scores")


def test_noise_with_long_labels_stays_under_ten_megabytes(planted, tmp_path):
    rng = np.random.default_rng(0)
    labels = ["".join(map(chr, rng.integers(0x4E00, 0x9FFF, 40))) + "&" * 500 for _ in range(150)]
    path = report(tmp_path, planted("real", (150, 150, 30), labels=labels))
    assert path.stat().st_size < 10e6
    assert re.search(r"the fullest \d+ of the array's 30 slices", path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("shape", [(1, 9), (4, 1, 3), (4, 4, 3, 2)])
def test_all_zero_and_thin_arrays_have_a_report(planted, tmp_path, shape):
    data = planted("count", shape)
    path = report(tmp_path, replace(data, values=0 * data.values))
    assert "from 0 to 0" in path.read_text(encoding="utf-8")


def test_axes_may_have_the_names_of_the_reports_own_columns(planted, tmp_path):
    data = planted("binary", (8, 6), axes=("cluster", "certainty"))
    arrayon.fit(data, "irm", chains=2, warmup=3, draws=4, seed=0).report(tmp_path / "page.html")
    assert "certainty" in (tmp_path / "page.html").read_text()


def test_a_failure_leaves_the_old_report(planted, tmp_path):
    fit, path = Overview(quick_fit(planted("binary", (6, 6)))), tmp_path / "report.html"
    write_report(path, fit, {})
    old = path.read_text()
    with pytest.raises(KeyError):
        write_report(path, fit, {}, HeldOut({}, {}, fit.fit.data.cells, np.ones(1), np.ones(1), None))
    with pytest.raises(ArrayonError, match="no folder"):
        write_report(tmp_path / "absent" / "report.html", fit, {})
    assert [file.read_text() for file in tmp_path.iterdir()] == [old]


def test_calibration_undoes_the_sampling_of_zeros():
    values = np.repeat([1.0, 0.0], 100)
    held = HeldOut({}, {}, None, values, np.full(200, 0.25), None, np.where(values, 1.0, 3.0))
    dots = json.loads(gzip.decompress(base64.b64decode(calibration_views(held)[0].packed)))["data"][1]
    assert dots["x"] == dots["y"] == [0.25]
    assert 0.03 < dots["error_y"]["arrayminus"][0] < dots["error_y"]["array"][0] < 0.06


def test_the_headline_admits_a_model_that_is_no_better():
    held = HeldOut({"log_loss": 0.69}, {"log_loss": 0.693}, None, None, None, None)
    assert "not clearly better" in headline(held)


@pytest.fixture(scope="module")
def waves(tmp_path_factory):
    """A fit and its report: two camps of forty, over twelve waves. One member is named like a formula."""
    rng, names = (
        np.random.default_rng(0),
        [f"member {letter}{other}" for letter in "abcdefgh" for other in "abcdefghij"],
    )
    names[3] = "=SUM(A1)"
    camps = np.arange(80) % 2
    cells = np.argwhere(rng.random((80, 80, 12)) < np.where(camps[:, None] == camps, 0.3, 0.01)[..., None])
    table = pd.DataFrame(
        {"from": np.take(names, cells[:, 0]), "to": np.take(names, cells[:, 1]), "wave": cells[:, 2] + 1}
    )
    data = arrayon.array(table.sample(frac=1, random_state=0), axes=list(table), same_entities="from,to")
    posterior = arrayon.fit(data, "irm", chains=2, warmup=10, draws=5, seed=0)
    posterior.report(path := tmp_path_factory.mktemp("waves") / "report.html")
    return posterior, path


def look_up(page, text):
    page.fill("#lookup input", text)
    page.press("#lookup input", "Enter")
    page.wait_for_function("text => document.querySelector('#found').dataset.for === text", arg=text)


def shapes(page):
    return page.evaluate("document.querySelector('#array .plot').layout.shapes")


def downloaded(page, button):
    with page.expect_download() as download:
        page.locator(button).first.click()
    return download.value.suggested_filename, download.value.path().read_text(encoding="utf-8-sig")


def test_a_label_is_looked_up_and_marked(browser, waves):
    posterior, path = waves
    groups = posterior.clusters("from")["cluster"]
    with opened(browser, path) as page:
        look_up(page, "MEMBER cc ")
        assert page.inner_text("#found h3") == "from: member cc"
        text = page.text_content("#found details")
        assert text.startswith(f"Group {groups['member cc']}, with 39 more")
        assert {name for name in groups.index if name in text} == set(
            groups.index[groups == groups["member cc"]]
        ) - {"member cc"}
        links = page.locator("#found table").first.locator("tbody tr").all_inner_texts()
        assert len(links) >= 5
        for row in links:
            *cell, mean = row.split("\t")
            assert "member cc" in cell
            assert float(mean) == pytest.approx(posterior.predict([cell])[0], rel=0.01)
        rank = posterior.order("from").get_loc("member cc")
        assert [shapes(page)[0]["y0"], shapes(page)[1]["x0"]] == [rank - 0.5] * 2
        look_up(page, "7")
        assert page.inner_text("#array option:checked") == "7"
        look_up(page, "nobody")
        assert "No label" in page.inner_text("#found")


def test_the_page_shows_the_blocks_of_the_table_and_keeps_periods_in_order(browser, waves):
    posterior, path = waves
    table = posterior.blocks()
    assert table.loc[0, "wave"] == tuple(map(str, range(1, 13)))
    panels = [int(own.get_title().split()[-1]) for own in posterior.plot().axes if own.get_title()]
    assert panels == sorted(panels)
    with opened(browser, path) as page:
        assert page.locator("#array option").all_text_contents() == list(map(str, range(1, 13)))
        page.locator("#array select").press_sequentially("9")
        assert page.inner_text("#array option:checked") == "9"
        assert page.locator("button.block").all_text_contents() == list(map(str, table.index))
        assert page.locator("#groups tbody td").first.text_content() == "0"
        listed = page.locator("#blocks details").first
        listed.locator("summary").click()
        page.wait_for_function("list => list.childNodes.length > 1", arg=listed.element_handle())
        assert listed.text_content().endswith(", ".join(table.loc[0, "from"]))
        page.locator("button.block").first.click()
        page.wait_for_function("() => document.querySelector('#array .plot').layout.shapes?.length")
        ranks = posterior.order("from").get_indexer(table.loc[0, "from"])
        assert [shapes(page)[0][end] for end in ("y0", "y1")] == [ranks.min() - 0.5, ranks.max() + 0.5]


def test_tables_and_pictures_download_whole(browser, waves):
    posterior, path = waves
    with opened(browser, path) as page:
        name, text = downloaded(page, "#groups .csv")
        rows = list(csv.DictReader(text.splitlines()))
        groups = posterior.clusters("from")["cluster"].rename({"=SUM(A1)": "'=SUM(A1)"})
        assert (name, {row["from"]: int(row["group"]) for row in rows}) == (
            "groups-of-from.csv",
            groups.to_dict(),
        )
        rows = list(csv.DictReader(downloaded(page, "#blocks .csv")[1].splitlines()))
        assert len(rows) == posterior.blocks().iloc[:, :3].map(len).sum(axis=None)
        assert float(rows[0]["mean"]) == posterior.blocks().loc[0, "mean"]
        assert len(downloaded(page, "#suggestions .csv")[1].splitlines()) == 16
        name, text = downloaded(page, "#array .svg")
        assert (name, text[:4]) == ("sorted-array-1.svg", "<svg")


def test_a_phone_shows_the_whole_picture_and_scrolls_over_it(browser, waves):
    with opened(
        browser, waves[1], viewport={"width": 390, "height": 800}, has_touch=True, is_mobile=True
    ) as page:
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.locator("#array .nsewdrag").bounding_box()["width"] > 280
        for chart in ("#array", "#cube"):
            page.locator(f"{chart} .plot").evaluate("plot => plot.scrollIntoView({block: 'center'})")
            before, swipe = page.evaluate("scrollY"), page.context.new_cdp_session(page)
            for kind, y in [("touchStart", 450), *(("touchMove", y) for y in range(430, 290, -20))]:
                swipe.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 195, "y": y}]})
            swipe.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
            page.wait_for_function("before => scrollY > before + 50", arg=before)
        assert_framed(page.locator("#cube .plot canvas").last.screenshot())


def assert_framed(png):
    """Something is drawn, and it does not run into the sides."""
    inked = imread(io.BytesIO(png))[..., :3].min(axis=2) < 0.9
    assert inked.mean() > 0.03
    assert not inked[:, [0, -1]].any()


def test_the_blocks_in_three_dimensions_are_printed(browser, waves):
    with opened(browser, waves[1]) as page:
        assert not page.is_visible("#cube .still")
        page.emulate_media(media="print")
        assert not page.is_visible("#cube .plot")
        assert_framed(page.locator("#cube .still").screenshot())


def test_no_term_is_used_before_it_is_explained(planted, tmp_path):
    text = report(
        tmp_path, planted("binary", (14, 14)), arrayon.Stack(["pmf", "irm"]), scored=True
    ).read_text()
    text = re.sub(r"<(style|script).*?</\1>|<(?!/?dfn)[^>]*>", "", text, flags=re.DOTALL)
    for term in ("observed", "absent", "unobserved"):
        assert re.search(rf"(<dfn>)?\b{term}\b", text)[1], term
    assert re.search("log-loss(.{12})", text, re.IGNORECASE | re.DOTALL).start() > text.index("what it means")
    assert "nats" not in text
    assert "pmfprobabilistic matrix factorisation" in text


def test_the_page_shows_effects_courses_and_what_sets_groups_apart(browser, tmp_path, awkward):
    rng, names, trait = np.random.default_rng(0), [f"p{k}" for k in range(24)], awkward[1]
    cells = np.indices((24, 24, 4)).reshape(3, -1).T
    table = pd.DataFrame(
        {"from": np.take(names, cells[:, 0]), "to": np.take(names, cells[:, 1]), "year": 2000 + cells[:, 2]}
    )
    table["calls"] = rng.poisson(np.where(cells[:, 0] % 2 == cells[:, 1] % 2, 9, 1))
    people = pd.DataFrame({"name": names, trait: awkward[:2] * 12, "age": rng.normal(40, 9, 24)})
    data = arrayon.array(table, value="calls", time="year", attributes=people)
    with opened(browser, report(tmp_path, data, arrayon.Stack(["irm"]))) as page:
        assert f"same {trait}" in page.inner_text("#effects table")
        assert "+3" in page.text_content("#course .plot")
        apart = page.inner_text("#groups table:has-text('elsewhere')")
        assert "<img src=x" in apart
        assert "age" not in apart
        assert page.evaluate("window.ran") is None
