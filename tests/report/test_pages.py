import os
import shutil

import pytest

from nyears.report import backtest_report, discovery_report, forecasts
from tests.forecast.evaluate.cases import MARKUP, marked_backtest

OFFLINE = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
)


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in OFFLINE.split() + ["disable-sync"] + ["no-sandbox"] * is_root:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "backtest.html"
    backtest_report(marked_backtest(), path)
    return path


@pytest.fixture
def page(browser, report):
    browser.get(report.as_uri())
    yield browser
    assert browser.get_log("browser") == []  # script errors and refused requests land here


def select(page, selector):
    return page.find_elements("css selector", selector)


def test_the_page_holds_its_own_plots(page):
    loaded = (
        "return [...document.images].map(image => image.src.startsWith('data:') && image.naturalWidth > 0)"
    )
    assert page.execute_script(loaded) == [True] * 4
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_search_ignores_case_accents_and_order(page):
    shown = marked_backtest().forecasts.head(100)
    names = shown.source + "\n" + shown.target
    word = shown.target[names.str.contains("<b>")].iloc[0].split()[1]
    expected = shown[names.str.contains("<b>") & names.str.contains(word)]
    select(page, "#search")[0].send_keys(f"<B>e {word}")
    assert [cell.text for cell in select(page, "tbody:not([hidden]) .source")] == expected.source.tolist()
    assert 0 < len(expected) < 100 and select(page, "#count")[0].text == f"{len(expected)} of 100 pairs"


def test_a_row_opens_its_own_explanation_and_markup_stays_text(page):
    result = marked_backtest()
    place = result.forecasts.source.str.endswith(MARKUP)[1:].idxmax()
    why = result.model.explain(result.past, *result.forecasts.iloc[place, :2])
    row = select(page, ".pair")[place]
    row.click()
    (opened,) = select(page, ".why")
    assert why.summary in opened.text and why.shared.via[0] in opened.text
    assert len(select(page, ".planes svg")) == len(why.planes)
    tips = page.execute_script(
        "return [...document.querySelectorAll('rect title')].map(tip => tip.textContent)"
    )
    assert f"{why.cells.cell[0]}: {why.cells.effect[0]:+.2f} log-odds" in tips
    assert not select(page, "b, #forecasts img") and page.title == "Backtest · nyears"
    row.send_keys("\n")
    assert not select(page, ".why")


@pytest.mark.parametrize("top, count", [(0, "0 of 0 pairs"), (5, "3 of 3 pairs")])
def test_a_discovery_report_says_what_it_leaves_out(
    browser, small_model, small_graph, tmp_path, monkeypatch, top, count
):
    monkeypatch.setattr(forecasts, "MOST_ROWS", 3)
    found = small_model.discover(small_graph, 5, surprising=True).head(top)
    discovery_report(small_model, small_graph, found, tmp_path / "found.html")
    browser.get((tmp_path / "found.html").as_uri())
    text = select(browser, "body")[0].text
    assert count in text and ("the first 3 of 5" in text) == bool(top)
    assert f"knew nothing after {small_model.validation.as_of}" in text
    assert browser.get_log("browser") == []
