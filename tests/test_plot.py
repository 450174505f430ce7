import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.dates import date2num
from matplotlib.figure import Figure

import ftrl


def test_long_curves_are_thinned_but_keep_their_extremes():
    curve = np.zeros(1_000_003)
    curve[[123_456, 999_999]] = 5, -7
    ax = Figure().subplots()
    assert ftrl.plot.regret(ftrl.Trace(losses=curve, regret=curve, bound=curve + 9), ax=ax) is ax
    x, y = ax.lines[0].get_data()
    assert len(x) < 5000
    assert (x[0], x[y.argmax()], y.max(), y.min(), x[-1]) == (1, 123_457, 5, -7, len(curve))


def test_actions_get_their_labels():
    trace = ftrl.FTRL(2, ftrl.Ball()).run([[1, 0], [0, 1]], actions=True)
    ax = ftrl.plot.actions(trace, labels=["a", "b"], ax=Figure().subplots())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b"]
    assert np.array_equal(ax.lines[0].get_ydata(), trace.actions[:, 0])


@pytest.mark.parametrize("text", ["_hidden", "$5 to $10", r"$\nonsense{$", "a_b^c", r"\$"])
def test_labels_are_shown_as_written(text):
    trace = ftrl.FTRL(1, ftrl.Ball()).run([1, 2], actions=True, regret=True)
    for draw, expected in [
        (lambda ax: ftrl.plot.actions(trace, labels=[text], ax=ax), [text]),
        (lambda ax: ftrl.plot.regret({text: trace}, ax=ax), [f"{text} regret", f"{text} bound"]),
    ]:
        ax = Figure().subplots()
        ax.plot([1], label="$x^2$")
        own, *shown = draw(draw(ax)).get_legend().get_texts()
        ax.figure.draw_without_rendering()
        assert [(t.get_text(), t.get_parse_math()) for t in shown] == [
            (label, False) for label in 2 * expected
        ]
        assert own.get_parse_math()


def test_missing_curves_are_named():
    trace = ftrl.FTRL(1).run([1])
    with pytest.raises(ValueError, match="regret=True"):
        ftrl.plot.regret(trace)
    with pytest.raises(ValueError, match="actions=True"):
        ftrl.plot.actions(trace)
    with pytest.raises(ValueError, match="comparator"):
        ftrl.plot.regret(ftrl.FTRL(1).run([1], regret=True))


@pytest.mark.parametrize("gradients", [[1, -1] + [1] * 98, [1, -1] * 50, [0, 0, 0] + [1] * 97])
def test_a_curve_that_would_be_blank_is_refused(gradients):
    with pytest.raises(ValueError, match="comparator"):
        ftrl.plot.regret(ftrl.FTRL(1).run(gradients, regret=True))


def test_repetitions_are_a_mean_in_a_band(rng):
    runs = [ftrl.FTRL(1, ftrl.Ball()).run(g, regret=True) for g in rng.normal(size=(9, 50))]
    regrets = np.array([run.regret for run in runs])
    ax = ftrl.plot.regret({"FTRL": runs}, ax=Figure().subplots())
    assert np.allclose(ax.lines[0].get_ydata(), regrets.mean(axis=0))
    assert np.allclose(ax.lines[1].get_ydata(), np.mean([run.bound for run in runs], axis=0))
    x, y = ax.collections[0].get_paths()[0].vertices.T
    assert np.allclose(np.ptp(y[x == 50]), 2 * regrets[:, -1].std(ddof=1))
    assert len(ftrl.plot.regret(runs, bounds=False, ax=Figure().subplots()).lines) == 1
    with pytest.raises(ValueError, match="equally long"):
        ftrl.plot.regret([runs[0], ftrl.FTRL(1, ftrl.Ball()).run([1], regret=True)])


def test_a_bound_that_is_missing_or_infinite_is_not_drawn():
    for comparator in ([0], [0, 1, 0]):
        trace = ftrl.OGD(1, ftrl.Reals()).run([1, 2, 3], regret=True, comparator=comparator)
        assert len(ftrl.plot.regret(trace, ax=Figure().subplots()).lines) == 1


def test_a_dozen_curves_stay_readable(rng):
    gradients = rng.normal(0.1, 1, 500)
    sweep = {
        f"{eta:.2g}": ftrl.FTRL(1, ftrl.Ball(), eta=eta).run(gradients, regret=True)
        for eta in np.logspace(-4, 1, 12)
    }
    ax = ftrl.plot.regret(sweep, ax=Figure(layout="constrained").subplots())
    assert texts_of(ax) == list(sweep)
    assert not ax.get_legend().get_window_extent().overlaps(ax.get_window_extent())
    assert len({line.get_color() for line in ax.lines}) == 12
    highest = max(trace.regret.max() for trace in sweep.values())
    assert highest < ax.get_ylim()[1] < 3 * highest


def mixed(rng, rounds=50, dim=12):
    forecasts = rng.normal(size=(rounds, dim)) * np.arange(dim, 0, -1)
    forecasts[0] = np.nan
    return ftrl.Mixture(dim).learn(forecasts, np.zeros(rounds), actions=True, regret=True)


def texts_of(ax):
    ax.figure.draw_without_rendering()
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_largest_weights_are_stacked_and_the_rest_pooled():
    trace = ftrl.Trace(np.zeros(2), actions=np.array([[0.1, 0.5, 0.1, 0.3], [0, 0.2, 0.2, 0.6]]))
    ax = ftrl.plot.weights(
        trace, labels=iter(["a", "_b", "c", r"$\d{$"]), top=2, ax=Figure().subplots()
    )
    assert texts_of(ax) == [r"$\d{$", "_b", "2 others"]
    heights = [sorted(set(area.get_paths()[0].vertices[:, 1].round(9))) for area in ax.collections]
    assert heights == [[0, 0.3, 0.6], [0.3, 0.6, 0.8], [0.8, 1]]
    assert len(texts_of(ftrl.plot.weights(trace, ax=Figure().subplots()))) == 4


def test_long_weights_are_thinned(rng):
    ax = ftrl.plot.weights(mixed(rng, 100_001, 3), ax=Figure().subplots())
    assert len(ax.collections[-1].get_paths()[0].vertices) < 5000
    assert ax.get_ylim() == pytest.approx((0, 1))


DAYS = pd.date_range("2025-12-20", periods=50)


@pytest.mark.parametrize(
    "index",
    [
        DAYS,
        DAYS.to_numpy(),
        pd.Series(DAYS.tz_localize("UTC")),
        DAYS.to_period(),
        list(DAYS.date),
        DAYS.astype(str),
        pl.Series(DAYS.to_numpy()),
    ],
)
@pytest.mark.parametrize("draw", [ftrl.plot.weights, ftrl.plot.losses])
def test_dates_in_any_form(draw, index, rng):
    ax = draw(mixed(rng), index=index, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert ax.dataLim.x1 == date2num(DAYS[-1])
    assert "Feb" in [text.get_text() for text in ax.get_xticklabels()]


def test_other_text_labels_a_few_ticks(rng):
    ax = ftrl.plot.losses(
        mixed(rng), index=[rf"$\w{k}{{$" for k in range(50)], ax=Figure().subplots()
    )
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_xticklabels()[:2]] == [r"$\w0{$", r"$\w9{$"]


def test_running_means_pass_over_rounds_with_no_forecast():
    traces = {"_a": ftrl.Trace(np.array([np.nan, 2, np.nan, 4])), "b": ftrl.Trace(np.ones(2))}
    ax = ftrl.plot.losses(traces, ax=Figure().subplots())
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), [np.nan, 2, 2, 3])
    assert texts_of(ax) == ["_a", "b"]


@pytest.mark.parametrize("plot", [ftrl.plot.weights, ftrl.plot.actions])
@pytest.mark.parametrize(("labels", "shown"), [(None, {"arima", "$ets"}), (["a", "b"], {"a", "b"})])
def test_experts_are_shown_by_name(plot, labels, shown):
    panel = ftrl.Panel(ftrl.Mixture(["arima", "$ets"]))
    trace = panel.learn([[0, 4]] * 9, [1] * 9, keys=[1] * 9, actions=True)
    texts = plot(trace, labels=labels, ax=Figure().subplots()).get_legend().get_texts()
    assert {text.get_text().replace("\\", "") for text in texts} == shown


def test_a_mixtures_regret_is_against_its_best_expert(rng):
    trace = mixed(rng)
    regret, bound = (
        line.get_ydata() for line in ftrl.plot.regret(trace, ax=Figure().subplots()).lines
    )
    assert np.array_equal(regret, trace.regret.max(axis=1))
    assert bound[-1] == trace.bound[-1, trace.regret[-1].argmax()]


def test_what_cannot_be_stacked_is_refused(rng):
    for trace, options, message in [
        (mixed(rng), {"labels": "ab"}, "labels must have 12"),
        (mixed(rng), {"index": DAYS[1:]}, "index must have 50"),
        (mixed(rng), {"index": DAYS[::-1]}, "backwards"),
        (mixed(rng), {"top": 0}, "top must be"),
        (ftrl.FTRL(1).run([1, 1], actions=True), {}, "negative"),
    ]:
        with pytest.raises(ValueError, match=message):
            ftrl.plot.weights(trace, **options)


def points(ax):
    ax.figure.draw_without_rendering()
    return ax.lines[0].get_xydata().astype(float).T


def test_calibration_shows_each_bins_mean_and_counts_the_rows():
    chances, labels = np.repeat([0.1, 0.6], [300, 100]), ["$no"] * 240 + ["$ye{$"] * 160
    columns = np.column_stack([chances, 1 - chances])
    trace = ftrl.Trace(chances, columns[:, ::-1], classes=("$no", "$ye{$"))
    ax = ftrl.plot.calibration(trace, pl.Series(labels), ax=Figure().subplots())
    np.testing.assert_allclose(points(ax), [[0.1, 0.6], [0.2, 1]])
    assert sum(bar.get_height() for bar in ax.figure.axes[1].patches) == 400
    backwards = ftrl.Trace(chances, columns, classes=("$ye{$", "$no"))
    ax = ftrl.plot.calibration(backwards, labels, ax=Figure().subplots())
    np.testing.assert_allclose(points(ax), [[0.4, 0.9], [0, 0.8]])
    for wrong, message in [(labels[1:], "400 entries"), (["maybe"] * 400, "row 0 has 'maybe'")]:
        with pytest.raises(ValueError, match=message):
            ftrl.plot.calibration(trace, wrong)
    with pytest.raises(ValueError, match="no predictions"):
        ftrl.plot.calibration(ftrl.Trace(chances), labels)


@pytest.mark.parametrize(
    ("predictions", "more", "y", "expected"),
    [
        ([1, 1, 3, np.nan], {}, [0, 4, 5, 9], [[1, 3], [2, 5]]),
        ([[0.5, 0.3, 0.2]] * 4, {"classes": (7, 8, 9)}, [7, 8, 8, 9], [[0.5], [0.25]]),
        ([[1, 3]] * 4, {"quantiles": (0.2, 0.8)}, [1, 2, 3, 4], [[0.2, 0.8], [0.25, 0.75]]),
    ],
)
def test_calibration_of_numbers_classes_and_quantiles(predictions, more, y, expected):
    trace = ftrl.Trace(np.zeros(4), np.array(predictions, float), **more)
    np.testing.assert_allclose(
        points(ftrl.plot.calibration(trace, y, ax=Figure().subplots())), expected
    )


def test_calibration_knows_a_pinball_loss_for_a_quantile(rng):
    y = rng.normal(size=3000)
    trace = ftrl.TableRegressor(loss=ftrl.losses.Pinball(0.9)).learn([{}] * 3000, y)
    ax = ftrl.plot.calibration(trace, y, ax=Figure().subplots())
    np.testing.assert_allclose(points(ax), [[0.9], [0.9]], atol=0.015)


def test_importances_have_their_names_as_written_and_pool_the_least(rng):
    table = {f"${k}_{{$": rng.normal(size=300) for k in range(25)}
    model = ftrl.TableRegressor(ftrl.Features(crosses=[("$0_{$", "$1_{$")]))
    model.learn(table, table["$3_{$"] + rng.normal(size=300))
    ax = ftrl.plot.importances(model.snapshot(), table, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    names, sizes = (
        [text.get_text() for text in ax.get_yticklabels()],
        list(model.importances(table).values()),
    )
    assert (names[0], names[-1]) == ("$3_{$", "6 others")
    assert [bar.get_width() for bar in ax.patches] == [*sizes[:20], sum(sizes[20:])]
