import re
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib import font_manager

import airshed
from airshed.algorithms.progress import AirshedWarning
from airshed.algorithms.quantity import rounded
from airshed.algorithms.reports.figures import new_figure, plain
from airshed.algorithms.reports.fonts import joined_and_reversed
from airshed.algorithms.reports.page import Page, significant


def cells(tmp_path, header, rows):
    page = Page("", "")
    page.table(header, rows)
    page.write(tmp_path / "page.html")
    return re.findall(r"<td[^>]*>(.*?)</td>", (tmp_path / "page.html").read_text("utf-8"))


def test_scores_have_the_digits_of_the_error_beside_them(tmp_path):
    header = ("Stations", "RMSE", "Bias", "R²")
    shown = cells(tmp_path, header, [(1200, 5.296, -0.3995, 0.8127), (3, 11.04, -0.004, np.nan)])
    assert shown == ["1,200", "5.3", "−0.4", "0.81", "3", "11.0", "0.0", "–"]


def test_a_small_unit_keeps_its_digits_and_one_wild_row_takes_none_away(tmp_path):
    shown = cells(tmp_path, ["RMSE"], [[0.005296], [0.00611], [4000.5]])
    assert shown == ["0.0053", "0.0061", "4,000"]


def test_a_coefficient_can_be_used_again(tmp_path):
    values = [-1.23456789e-7, 0.000412345, 31.4159265, 12345678.9]
    shown = cells(tmp_path, ["Coefficient"], [[significant(value)] for value in values])
    assert list(map(float, shown)) == pytest.approx(values, rel=5e-6, abs=0)


def test_rounding_is_never_out_by_more_than_a_twentieth():
    for value in 10 ** np.random.default_rng(0).uniform(-8, 8, 500):
        assert float(rounded(value).replace(",", "")) == pytest.approx(value, rel=0.05, abs=0)


def titled(text):
    figure, (axes,) = new_figure(size=(2, 1))
    axes.set_title(plain(text))
    page = Page("", "")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        page.figure(figure, "")
    return axes.title


@pytest.mark.parametrize("name", ["万寿西宫", "پارک رز ۱۲", "ดินแดง", "종로구", "\U00013000"])
def test_no_name_raises_a_glyph_warning_and_every_letter_drawn_is_in_a_font(name):
    title = titled(name)
    fonts = [font_manager.get_font(font_manager.findfont(f)) for f in ["DejaVu Sans"]]
    for family in set(title.get_fontfamily()) - {"sans-serif"}:
        fonts.append(font_manager.get_font(font_manager.findfont(family)))
    assert len(title.get_text()) == len(name)
    assert all(any(font.get_char_index(ord(c)) for font in fonts) for c in title.get_text())


def test_chinese_is_drawn_where_a_font_has_it():
    if not any("CJK" in path for path in font_manager.findSystemFonts()):
        pytest.skip("no Noto CJK font is installed")
    assert titled("万寿西宫").get_text() == "万寿西宫"


def test_an_import_names_its_stations_in_figures_in_any_script_that_a_font_has(
    tmp_path, monkeypatch
):
    figures = []
    monkeypatch.setattr(Page, "figure", lambda _, figure, caption: figures.append(figure))
    names = ["پارک رز", "تهران"]  # matplotlib's own font has these letters
    times = np.repeat(pd.date_range("2019-03-01", periods=48, freq="60min").astype(str), 2)
    rows = {"station": names * 48, "time": times, "NO2": np.arange(96.0), "unit": "ppb"}
    with pytest.warns(AirshedWarning):
        airshed.import_measurements(pd.DataFrame(rows)).write_report(tmp_path / "import.html")
    capture, curves = (figure.axes[0] for figure in figures)
    for labels in (capture.get_yticklabels(), curves.get_legend().get_texts()):
        assert {label.get_text() for label in labels} == set(map(plain, names))


def test_persian_is_joined_and_read_from_the_right_with_its_numbers_whole():
    noon, alef, reh, heh, teh = "\ufee5", "\ufe8d", "\ufeae", "\ufeec", "\ufe97"
    assert joined_and_reversed("NO2 تهران 12") == f"NO2 12 {noon}{alef}{reh}{heh}{teh}"
