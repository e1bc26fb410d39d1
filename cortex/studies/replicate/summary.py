"""The replication in five sentences, written from its verdicts and numbers."""

from collections.abc import Iterable

import xarray as xr

from cortex.stats.verdicts import (
    FITTED,
    INCONCLUSIVE,
    NOT_REPRODUCED,
    PARTLY,
    REPRODUCED,
    checks_of,
)
from cortex.stimuli import Faces
from cortex.studies.rosen2003.calibrated import CALIBRATED, CARICATURE_SPREAD, calibrated_words

GISTS = {
    "T1": "experts' units are tuned more sharply",
    "T2": "the fMRI fraction",
    "T3": "the face expert's inversion effect",
    "T4": "the face novice's lack of one",
    "T5": "the trends in each parameter",
    "T6": "no one change turns expert into novice",
    "T7": "only a wider sigma betters the expert",
    "T8": "only afferents and sigma move the effect",
    "T9": "the same pattern with cars",
    "T10": "the same trends with learned features",
    "T11": "pooling helps with turned faces",
    "T12": "inverted faces transfer poorly across views",
    "P1": "C2 ignores translation",
    "P2": "skin and hair reveal identity",
    "P3": "invariance is class-specific",
    "P4": "invariance is transformation-specific",
    "P5": "back views and extreme light hide identity",
}
OUTCOMES = {
    REPRODUCED: "reproduce",
    PARTLY: "hold in part",
    NOT_REPRODUCED: "fail",
    INCONCLUSIVE: "cannot be decided",
    FITTED: "were fitted",
}
PILOTS = (
    "The other claims were not fitted and are judged on fresh identities, but pilot runs had seen "
    "them on similar stimuli, so this is no blind test."
)


def five_sentences(results: xr.Dataset) -> str:
    """The counts, what holds, what does not, what the calibration changed, and the novice."""
    verdict = results["verdict"].to_series()

    def named(outcome: str) -> str:
        return _listed(f"{GISTS[claim]} ({claim})" for claim in verdict.index[verdict == outcome])

    counts = _listed(
        f"{n} {words}" for outcome, words in OUTCOMES.items() if (n := sum(verdict == outcome))
    )
    return "\n".join(
        [
            f"Of {len(verdict)} claims of Rosen (2003) and of Leibo, Mutch & Poggio (2011), "
            f"{counts}.",
            f"What holds: {named(REPRODUCED)}.",
            f"What fails: {named(NOT_REPRODUCED)}; and what fails in part: {named(PARTLY)}.",
            *_stimuli(results),
            *_novice(results),
        ]
    )


def calibration_note() -> str:
    """What a reader should know about the calibrated stimuli."""
    caricatures = CALIBRATED[Faces]["spread"] >= CARICATURE_SPREAD
    looks = (
        "the more distinctive of them look like caricatures"
        if caricatures
        else "they look ordinary"
    )
    return (
        f"By default the thesis's {calibrated_words(Faces)}, fitted to its fMRI values; by a "
        f"model's judgement, {looks}. Its cars are fitted to the car expert's scores. {PILOTS}"
    )


def _stimuli(results: xr.Dataset) -> list[str]:
    if "spread_in_c2" not in results:
        return []
    used, standard = results["spread_in_c2"].values
    thesis = results.sel(claim=results["claim"].str.startswith("T"))
    now, before = (int((thesis[name] == REPRODUCED).sum()) for name in ("verdict", "uncalibrated"))
    return [
        f"The thesis's results depend on how far apart faces lie in C2: {now} of its claims "
        f"reproduce on faces calibrated to its fMRI values (a squared distance of {used:.2f}), and "
        f"{before} on our standard ones ({standard:.2f})."
    ]


def _novice(results: xr.Dataset) -> list[str]:
    effect = next((check for check in checks_of(results) if check.name == "T4.novice"), None)
    if effect is None:
        return []
    scores = f"The face novice scores {effect.floor_score:.2f} upright, where the thesis has 0.79"
    if effect.floor_score < effect.floor:
        return [f"{scores}, which is too near chance to decide the claims that rest on it."]
    return [f"{scores}, with an inversion effect of {effect.ours:.2f}."]


def _listed(items: Iterable[str]) -> str:
    *others, last = list(items) or ["none"]
    return f"{', '.join(others)} and {last}" if others else last
