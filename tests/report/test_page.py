import base64
import gzip
import json
import re
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

import arrayon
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
    write_report(folder / "report.html", quick_fit(data, model), {"seed": 0}, held, **options)
    return folder / "report.html"


@contextmanager
def opened(browser, path):
    """The drawn page. Afterwards it must have logged no error and asked for nothing but itself."""
    page, faults = browser.new_page(viewport={"width": 1100, "height": 900}, offline=True), []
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
        for section in ("scores", "blocks", "groups", "suggestions", "surprises"):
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
                assert shown == ("unobserved" if np.isnan(value) else f"value: {value:.0f}")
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
        assert page.locator("main script, main img, main i").count() == 0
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
    fit, path = quick_fit(planted("binary", (6, 6))), tmp_path / "report.html"
    write_report(path, fit, {})
    old = path.read_text()
    with pytest.raises(KeyError):
        write_report(path, fit, {}, HeldOut({}, {}, fit.data.cells, np.ones(1), np.ones(1), None))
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
