"""Fitting, on a toy model against slow float64 calculations; the data file; and the command."""

import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats
from sizes import SIZES

from cortex.analysis.accounts import (
    Contrasts,
    compare_accounts,
    contrast_accounts,
    fit_accounts,
    split_trials,
)
from cortex.analysis.fit import fit_observers, ridges
from cortex.analysis.likelihood import Likelihood
from cortex.analysis.psychometric import SearchSpace, Surface, Task
from cortex.errors import UserError
from cortex.studies.probes.fit.columns import Columns
from cortex.studies.probes.fit.figures import figures
from cortex.studies.probes.fit.responses import count_answers, read_answers

SPACE = SearchSpace((0.3, 3.0), (0.02, 1.0), (0.001, 0.3), (2, 4), (2, 5))
CENTRES = np.random.default_rng(1).normal(0, 0.5, (6, 4))
# The second orientation lies further from what the units are tuned to.
STUDIED = np.random.default_rng(2).normal(0, 0.3, (3, 1, 4)) + np.reshape([0, 1], (2, 1, 1, 1, 1))
STEPS = np.reshape([0.05, 0.15, 0.4, 1], (4, 1, 1, 1))
DISTRACTORS = STUDIED + STEPS * np.random.default_rng(3).normal(size=(3, 2, 4))
SMALL_FIT = f"+experiment=fit {SIZES['fit']}"


def toy_units(n_afferents, sigma, xp=jnp):
    listens = xp.arange(4) < n_afferents
    return lambda x: xp.exp(-(listens * (x[..., None, :] - CENTRES) ** 2).sum(-1) / (2 * sigma**2))


TASK = Task(toy_units, STUDIED, DISTRACTORS)


def slow_accuracy(sigma, noise, lapse, n_afferents, n, noise_on="both"):
    studied, other = map(toy_units(n_afferents, sigma, np), (STUDIED, DISTRACTORS))
    judges = np.argsort(np.argsort(-studied)) < n
    ratio = (judges * (other - studied) ** 2).sum(-1) / noise**2
    p = stats.ncf.sf(1, n, n, ratio + 1e-12) if noise_on == "both" else stats.chi2.cdf(ratio, n)
    return (1 - lapse) * p.mean(axis=(-2, -1)).ravel() + lapse / 2


@pytest.fixture(scope="module")
def surface():
    return Surface.tabulate(TASK, SPACE)


def simulate(observers, n_trials, rng):
    p = TASK.accuracy(np.array(observers))
    return rng.binomial(n_trials, p), np.full(p.shape, n_trials)


def draw(rng, n):
    return SPACE.observers(rng.integers(4, size=n), rng.uniform(0.2, 0.6, (n, 3)))


@pytest.mark.parametrize("noise_on", ["both", "target"])
def test_exact_accuracy_matches_a_slow_calculation(noise_on, rng):
    observers = draw(rng, 20)
    expected = [slow_accuracy(*observer, noise_on) for observer in observers]
    assert_allclose(TASK._replace(noise_on=noise_on).accuracy(observers), expected, atol=1e-4)


def test_the_table_and_its_gradient_match_a_slow_calculation(surface, rng):
    n_correct, n_trials = simulate(draw(rng, 1), 100, rng)
    candidate, point = rng.integers(4, size=20), rng.random((20, 3))
    point[:2] = [[0, 0, 0.5], [1, 1, 0.5]]

    def slow(point):
        return np.array([slow_accuracy(*row) for row in SPACE.observers(candidate, point)])

    def log_likelihood(p):
        return stats.binom.logpmf(n_correct, n_trials, p).sum(axis=-1)

    likelihood = Likelihood(surface, n_correct, n_trials)
    deviance, gradient, _, tabled = likelihood.slopes(np.zeros(20, int), candidate, point)
    assert_allclose(tabled, slow(point), atol=2e-4)
    lost = log_likelihood(n_correct / n_trials) - log_likelihood(slow(point))
    assert_allclose(deviance, 2 * lost, rtol=2e-3)
    changes = [
        log_likelihood(slow(point + step)) - log_likelihood(slow(point - step))
        for step in 1e-5 * np.eye(3)
    ]
    assert_allclose(gradient, np.transpose(changes) / 2e-5, rtol=0.03, atol=2)


def test_the_peak_and_the_interval_ends_match_scipy(surface, rng):
    truth = [0.8, 0.1, 0.05, 4, 5]
    n_correct, n_trials = simulate([truth], 20_000, rng)
    fit = fit_observers(TASK, surface, n_correct, n_trials)
    assert_array_equal([fit.low[0, 3:], fit.high[0, 3:]], [[4, 5], [4, 5]])

    def least(held=None, value=None):
        def cost(free):
            p = slow_accuracy(*(free if held is None else np.insert(free, held, value)), 4, 5)
            return -2 * stats.binom.logpmf(n_correct, n_trials, p).sum()

        start = np.delete(truth[:3], [] if held is None else held)
        return optimize.minimize(cost, start, method="Nelder-Mead", options={"fatol": 1e-3})

    best = least()
    assert_allclose(fit.estimate[0, :3], best.x, rtol=5e-3)
    assert_allclose(fit.predicted[0], slow_accuracy(*fit.estimate[0]), atol=1e-4)
    ends = [least(i, end[0, i]).fun - best.fun for i in range(3) for end in (fit.low, fit.high)]
    assert_allclose(ends, stats.chi2.ppf(0.95, 1), atol=0.15)


def test_intervals_cover_the_truth_about_95_times_in_100(surface, rng):
    truth = draw(rng, 200)
    fit = fit_observers(TASK, surface, *simulate(truth, 3000, rng))
    coverage = ((fit.low <= truth) & (truth <= fit.high)).mean(axis=0)
    assert (coverage >= 0.9).all()
    assert (coverage[:3] <= 0.99).all()


def test_broad_tuning_trades_against_noise(surface, rng):
    counts = simulate([[2.5, 0.04, 0.02, 2, 5]], 300, rng)
    fit = fit_observers(TASK, surface, *counts)
    sigma, noise = ridges(surface, *counts, fit)[0, 1, :, :2].T
    assert fit.correlation[0, 0, 1] < -0.9
    assert stats.spearmanr(sigma, noise, nan_policy="omit").statistic < -0.9


def test_flawless_and_hopeless_subjects_end_at_the_bounds(surface):
    fit = fit_observers(TASK, surface, np.repeat([[50], [0]], 8, axis=1), np.full((2, 8), 50))
    assert all(np.isfinite(values).all() for values in fit)
    assert_allclose(fit.estimate[0, 1:3], [0.02, 0.001])
    assert_allclose(fit.predicted[1], 0.5, atol=0.02)


def test_folds_hold_every_trial_once(rng):
    n_trials = rng.integers(0, 30, (2, 3, 8))
    n_correct = rng.binomial(n_trials, 0.7)
    right, shown = np.stack(list(split_trials(n_correct, n_trials, rng)), axis=1)
    assert_array_equal([right.sum(axis=0), shown.sum(axis=0)], [n_correct, n_trials])
    assert (right <= shown).all()
    assert np.ptp(shown, axis=0).max() == 1


def test_the_comparison_goes_either_way(surface, rng):
    first = [0.6, 0.05, 0.02, 4, 5]
    truth = [[first, [0.6, 0.2, 0.02, 4, 5]], [first, [1.5, 0.05, 0.02, 2, 5]]]
    counts = simulate(truth, 5000, rng)
    noise, tuning, *_ = observers = fit_accounts(surface, *counts)
    assert_array_equal(noise[:, 0, [0, 3, 4]], noise[:, 1, [0, 3, 4]])
    assert_array_equal(tuning[:, 0, [1, 4]], tuning[:, 1, [1, 4]])
    assert_allclose(np.array([noise[0], tuning[1]])[..., :2], np.array(truth)[..., :2], rtol=0.15)
    held_out, gain, margin = compare_accounts(TASK, surface, *counts, rng)
    assert gain[0, 1] < -margin[0, 1] < 0 < margin[1, 1] < gain[1, 1]
    # Trials that it never saw are less likely under a fit than those it was made for.
    p = TASK.accuracy(observers)
    seen = (counts[0] * np.log(p) + (counts[1] - counts[0]) * np.log1p(-p)).sum(axis=(2, 3))
    assert (held_out[:, :3] < seen.T[:, :3]).all()


def test_subjects_are_said_to_differ_only_when_they_do(surface, rng):
    first = [0.6, 0.05, 0.02, 4, 5]
    others = [[0.6, 0.2, 0.02, 4, 5], [1.5, 0.05, 0.02, 2, 5], [0.6, 0.05, 0.15, 4, 5]]
    truth = [*([first, other] for other in others), *draw(rng, 40)[:, None].repeat(2, axis=1)]
    counts = simulate(truth, 5000, rng)
    verdicts = contrast_accounts(TASK, surface, *counts, rng).verdict().tolist()
    assert verdicts[:3] == ["noise", "tuning", "undecided"]
    assert verdicts[3:].count("nothing") >= 39
    *_, nothing, lapse = fit_accounts(surface, *(n[2:3] for n in counts))[:, 0]
    assert_array_equal(nothing[0], nothing[1])
    assert_allclose(lapse, truth[2], rtol=0.1, atol=0.01)


@pytest.mark.parametrize(
    ("scores", "verdict"),  # of noise, tuning, all, nothing and lapse
    [
        ([0, -5, -5, 0, 0], "nothing"),
        ([0.5, 0, 0, 0, 0], "nothing"),
        ([5, 0, 0, 0, 5], "undecided"),
        ([0, 0, 5, 0, 0], "undecided"),
        ([5, 5, 5, 0, 0], "undecided"),
        ([5, 0, 5, 0, 0], "noise"),
        ([0, 5, 5, 0, 0], "tuning"),
    ],
)
def test_a_cause_must_beat_every_simpler_account_and_its_rival(scores, verdict):
    gain = np.subtract.outer(scores, scores)[None]
    assert Contrasts(np.array([scores]), gain, np.full(gain.shape, 0.1)).verdict() == [verdict]


def read(tmp_path, text):
    (tmp_path / "data.csv").write_text(text.replace("/", "\n"), encoding="utf-8")
    return count_answers(read_answers(tmp_path / "data.csv", Columns()))


@pytest.mark.parametrize(
    "text",
    [
        "orientation,morph,n_correct,n_trials/upright,0.3,2,3/inverted,1,0,1",
        "Orientation;Morph;N correct;N trials/UP;0,3;1;2/Inv;1;0;1/U;0,30000000000000004;1;1",
        "orientation,morph,n_correct,n_trials/0,30,2,3/180°,100,0,1",
        "orientation,morph,correct/up,30%,TRUE/up,30%,no/up,0.3,1.0/upside down,100%,0",
    ],
)
def test_layouts_and_spellings_give_the_same_counts(text, tmp_path):
    responses = read(tmp_path, text)
    assert responses["morph"].values.tolist() == [0.3, 1]
    assert responses["n_correct"].values.tolist() == [[[2, 0], [0, 0]]]
    assert responses["n_trials"].values.tolist() == [[[3, 0], [0, 1]]]


COUNTS = "orientation,morph,n_correct,n_trials/"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{COUNTS}up,0.5,1,2/up,0.5,3,2", "line 3: n_correct '3' exceeds n_trials"),
        (f"{COUNTS}up,0.5,0.8,20", "line 2: n_correct '0.8' is not a whole number"),
        (f"{COUNTS}up,0.5,100%,20", "n_correct '100%' is not a whole number"),
        (f"{COUNTS}up,0.5,-1,20", "not a whole number"),
        (f"{COUNTS}1,0.5,1,2", "orientation '1' is none of"),
        (f"{COUNTS}up,1,1,2/up,50,1,2", "line 3: morph '50' is ambiguous"),
        (f"{COUNTS}up,3,1,2/up,9,1,2", "morph '3' is ambiguous"),
        (f"{COUNTS}up,150%,1,2", "not a share"),
        (f"{COUNTS}up,0,1,2/up,0.5,0,0", "no trials with a morph above 0"),
        (COUNTS + "/".join(f"up,{i}%,1,2" for i in range(51)), "51 morph levels"),
        (f"{COUNTS}up,0.5,1,60000/up,0.5,1,60000", "limit of 100,000 trials"),
        ("orientation,morph,correct/up,0.5,2", "line 2: correct '2' is none of"),
        ("orientation,morph,correct/up,0.5,", "no row with all of .*1 with a condition but no"),
        ("orientation,morph,correct,n_trials/up,0.5,1,9", "columns.n_correct=NAME"),
        ("subject,orientation,morph,correct/a,up,0.5,1/,up,0.5,1", "line 3: subject is empty"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(text, message, tmp_path):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("data=missing.csv", "there is no file"),
        ("bounds.noise=[1,0.1]", "lower and then a higher"),
        ("bounds.sigma=[0.001,1]", "a factor of 100"),
        ("bounds.sigma=[0.2,1]", "must lie within bounds.sigma"),
    ],
)
def test_bad_settings_are_refused(words, message, study):
    with pytest.raises(UserError, match=message):
        study(f"+experiment=fit {words}")


@pytest.mark.slow
def test_without_a_file_the_command_says_that_it_simulates(command, capsys):
    recovery = "recovery.n_datasets=4 recovery.n_trials=[1000] recovery.n_pairs=1"
    folder = command(f"{SMALL_FIT} morphs=[0.2,0.5] {recovery} figures=null")
    printed = capsys.readouterr().out
    assert "SIMULATED" in printed
    assert "said to differ in 0 of 4 simulated pairs in which nothing differs" in printed
    table = pd.read_csv(folder / "results.csv")
    assert list(table)[:6] == ["subject", "parameter", "estimate", "ci_low", "ci_high", "truth"]
    assert table["estimate"].between(table["ci_low"], table["ci_high"]).all()
    results = xr.load_dataset(folder / "results.nc")
    assert results["table_error"].max() < 1e-3
    _, *plates = figures(results)
    assert [plate.figure.get_supxlabel() for plate in plates] == ["Simulated subjects"] * 7


def test_labels_stay_text_and_an_interruption_keeps_the_fits(study, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("cortex.studies.probes.fit.fit.contrast_accounts", interrupt)
    rows = "007,up,0.2,30,50/007,inv,0.5,30,50/7,up,0.5,40,50/=x,up,0.5,9,9/=x,inv,0.5,9,9"
    read(tmp_path, f"who,{COUNTS}{rows}/Break")
    results = study(f"{SMALL_FIT} data={tmp_path / 'data.csv'} columns.subject=Who").run()
    assert "Skipped 1 of 6 rows" in results.attrs["summary"]
    assert results["subject"].values.tolist() == ["007", "7", "=x"]
    assert results.attrs["interrupted"] == 1
    assert "about tuning: 7." in results.attrs["summary"]
    assert "arbitrary: =x." in results.attrs["summary"]
    assert results["note"].sel(subject="=x", parameter="lapse") != ""
    assert "SIMULATED" not in results.attrs["summary"]
