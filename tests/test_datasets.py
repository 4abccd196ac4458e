"""The admissions table gives the figures that textbooks publish for R's UCBAdmissions."""

from numpy.testing import assert_array_equal

from linclass import Design, LogisticRegression, datasets


def test_admissions_gives_the_published_figures():
    data = datasets.admissions()
    assert (data.y.sum(), data.trials.sum()) == (1755, 4526)
    assert_array_equal(Design(data.table).matrix(data.table), data.X)

    pooled, adjusted = (
        LogisticRegression().fit(table, data.y, trials=data.trials).summary()
        for table in ({"sex": data.table["sex"]}, data.table)
    )
    assert round(pooled.odds_ratio[-1], 2) == 1.84
    assert round(adjusted.odds_ratio[-1], 2) == 0.90
    assert (round(adjusted.deviance, 2), adjusted.df_residual) == (20.20, 5)
