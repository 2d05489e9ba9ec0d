import matplotlib as mpl
import pytest

from jointrisk.validation.plotting import label, new_figure, powers_of_ten, rendered


def drawn(title):
    with new_figure(3, 2) as figure:
        axes = figure.subplots()
        axes.semilogy([1, 2], [1e-9, 1e-3])
        axes.set_title(title)
        powers_of_ten(axes.yaxis)
    return figure


@pytest.mark.parametrize(("format_", "mark"), [("svg", b"<svg"), ("png", b"PNG"), ("pdf", b"%PDF")])
def test_any_name_is_drawn_as_text_and_the_same_each_time(format_, mark):
    name = r"$\nonsense{$ 胆红素 --><script>"
    contents = rendered(drawn(name), format_)
    assert mark in contents[:300]
    assert b"<script>" not in contents
    assert contents == rendered(drawn(name), format_)


def test_settings_are_left_as_they_were():
    with mpl.rc_context({"font.size": 31}):
        rendered(drawn("a"), "svg")
        assert mpl.rcParams["text.parse_math"]
        assert mpl.rcParams["font.size"] == 31


def test_logarithmic_ticks_are_plain_text():
    labels = [each.get_text() for each in drawn("a").axes[0].get_yticklabels()]
    # Which powers get a tick depends on the version of matplotlib.
    assert {"10⁻⁵", "10⁻⁶"} & set(labels)
    assert not any("$" in label for label in labels)


def test_a_label_is_one_short_line():
    assert label("a\nb") == r"a\nb"
    assert label("x" * 50, 10) == "x" * 9 + "…"
