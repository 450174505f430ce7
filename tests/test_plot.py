import numpy as np
import pytest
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
