"""The table of draws, good and bad."""

import re

import pytest

from jointrisk import InputError, InputWarning, TableFile, load_model
from jointrisk.draws import parameters_of, read_draws
from tests.draws.support import draws_around, each_description, some_parameters
from tests.shell.support import BASE, MODEL, described, spline_baseline

SIGMA = "/markers/0/sigma"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read_text(text, model=MODEL, **how):
        (tmp_path / "draws.csv").write_text(text)
        return read_draws(model, TableFile("draws.csv", **how))

    return read_text


def test_the_parameters_are_the_fitted_numbers_and_no_others():
    model = described(
        events__0__baseline=spline_baseline(0, 9),
        events__0__associations__0__lag=0.5,
        bases={"p": {"type": "polynomial", "degree": 2}},
        metadata={"rate": 3.0},
    )
    assert list(parameters_of(load_model(model))) == [
        *(f"/random_covariance/{at}" for at in ("0/0", "1/0", "1/1")),
        *(f"/markers/0/{at}" for at in ("sigma", "fixed/intercept/0", "fixed/time/0")),
        *(f"/events/0/baseline/coefficients/{at}" for at in (0, 1)),
        *(f"/events/0/coefficients/{at}/0" for at in ("age", "sex")),
        "/events/0/associations/0/alpha/0",
    ]


def test_each_row_is_the_model_that_a_file_with_its_values_would_give(read):
    draws = draws_around(BASE, 3)
    expected = [load_model(each) for each in each_description(BASE, draws)]
    assert read_draws(MODEL, draws).models == expected
    # R and pandas write row names, under an empty header.
    assert read(draws.assign(draw=list("abc")).to_csv()).models == expected
    assert read(draws.iloc[:, ::-1].to_csv(index=False, sep=";", decimal=",")).models == expected


def test_a_further_column_is_ignored_only_where_it_can_mean_nothing(read):
    draws = draws_around(BASE, 2)
    expected = read_draws(MODEL, draws).models
    assert read(draws.assign(chain=1, **{"": ""}).to_csv(index=False)).models == expected
    for name in ("/markers/1/sigma", ".log_weight"):
        with pytest.raises(InputError, match=f"column '{name}'"):
            read_draws(MODEL, draws.assign(**{name: 1.0}))


def test_parameters_without_a_column_are_kept_and_named(read):
    with pytest.warns(InputWarning, match="in every draw: /random_covariance/0/0, .* and 3 more$"):
        draws = read(f"{SIGMA}\n0.5\n")
    assert draws.models == [load_model(described(markers__0__sigma=0.5))]


@some_parameters
def test_other_spellings_of_a_parameter(read):
    (model,) = read("/markers/0/fixed/time,/random_covariance/0/1\n0.5,0.01\n").models
    assert model.markers[0].fixed["time"] == (0.5,)
    assert model.random_covariance == ((1.0, 0.01), (0.01, 0.03))
    (model,) = read("draw,sd\n1,0.5\n", columns={SIGMA: "sd"}).models
    assert model.markers[0].sigma == 0.5
    awkward = described(
        covariates={"mg/dl~": {"type": "number"}}, events__0__coefficients={"mg/dl~": 1}
    )
    (model,) = read("/events/0/coefficients/mg~1dl~0/0\n2\n", load_model(awkward)).models
    assert model.events[0].coefficients["mg/dl~"] == (2,)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{SIGMA}\n0.3\n-1\n", f"line 3, column '{SIGMA}': should be greater than 0, not '-1'"),
        ("/events/0/baseline/rate\n0\n", "line 2, column '/events/0/baseline/rate': should be"),
        (f"draw,{SIGMA}\n1,NA\n", f"line 2, column '{SIGMA}': is missing"),
        (f"{SIGMA}\nInf\n", "'Inf' is not a finite number"),
        ("/random_covariance/1/0\n0\n5\n", "line 3, column '/random_covariance/1/0': is not pos"),
        (
            "/random_covariance/1/0,/random_covariance/1/1\n0.5,0.1\n",
            "line 2, columns '/random_covariance/...': is not positive semi-definite",
        ),
        (
            "/random_covariance/1/0,/random_covariance/0/1\n0.01,0.02\n",
            "'/random_covariance/0/1' is the same parameter and differs",
        ),
        ("/markers/0/sigam\n1\n", f"is not a parameter of the model; did you mean '{SIGMA}'?"),
        ("_markers_0_sigma\n1\n", f"did you mean '{SIGMA}'?"),
        ("/markers/1/sigma\n1\n", f"did you mean '{SIGMA}'?"),
        ("/events/0/associations/0/lag\n1\n", "only parameters can be drawn"),
        (f"{SIGMA},weight\n1,2\n", "column 'weight': draws count equally"),
        (f"{SIGMA},rate\n1,2\n", "column 'rate': is not a parameter"),
        (f"{SIGMA},{SIGMA}\n1,2\n", "is repeated"),
        (f"draw,{SIGMA}\n1,0.3\nMean,0.3\n", "line 3, column 'draw': 'Mean' looks like a summary"),
        ("draw\n1\n", "has no column for any parameter"),
        (f"{SIGMA}\n", "has no rows"),
    ],
)
def test_a_bad_table_is_refused_by_row_and_column(read, text, message):
    with pytest.raises(InputError, match=f"^draws.csv: .*{re.escape(message)}"):
        read(text)


def test_a_draw_meets_the_checks_that_span_a_whole_baseline(read):
    baseline = spline_baseline(1, 9, scale="log_time", below="linear")
    model = load_model(described(events__0__baseline=baseline))
    with pytest.raises(InputError, match=r"line 3, column '.*/coefficients/1': below: .* infinite"):
        read("/events/0/baseline/coefficients/1\n-3\n-9\n", model)
