"""The replication in five sentences, written from its verdicts and numbers."""

import pandas as pd
import xarray as xr

from cortex.stats.verdicts import (
    FITTED,
    INCONCLUSIVE,
    NOT_REPRODUCED,
    PARTLY,
    REPRODUCED,
    checks_of,
    parts_table,
)
from cortex.stimuli import Faces
from cortex.studies.parts.words.explaining import listing
from cortex.studies.rosen2003.calibrated import calibrated_words

GISTS = {
    "T1": "the tuning of expert and novice units",
    "T2": "the fMRI fraction",
    "T3": "the face expert's inversion effect",
    "T4": "the face novice's lack of an inversion effect",
    "T5": "the trends in each parameter",
    "T6": "the need for several changes between expert and novice",
    "T7": "the expert's gain from a wider sigma alone",
    "T8": "the effect's dependence on afferents and sigma alone",
    "T9": "the same pattern with cars",
    "T10": "the same trends with learned features",
    "T11": "the gain from pooling on turned faces",
    "T12": "the poor transfer of inverted faces across views",
    "P1": "invariance to translation",
    "P2": "recognition by skin and hair",
    "P3": "class-specific invariance",
    "P4": "transformation-specific invariance",
    "P5": "the loss of identity from behind and in extreme light",
}
OUTCOMES = {
    REPRODUCED: "reproduced",
    PARTLY: "partly reproduced",
    NOT_REPRODUCED: "not reproduced",
    INCONCLUSIVE: "inconclusive",
    FITTED: "fitted",
}
PILOTS = (
    "The other claims were not fitted and are judged on fresh identities, but pilot runs had seen "
    "them on similar stimuli, so this is no blind test."
)


def five_sentences(results: xr.Dataset) -> str:
    """The counts, what holds, what does not, what the calibration changed, and the novice."""
    verdict, parts = results["verdict"].to_series(), parts_table(results)

    def n_parts(outcome: str) -> pd.Series:
        found = (parts["verdict"] == outcome).groupby(parts["claim"]).sum()
        return found.reindex(verdict.index)

    def named(claims: pd.Series, counted: pd.Series | None = None) -> str:
        def share(claim: str) -> str:
            total = sum(parts["claim"] == claim)
            return "" if counted is None else f", {counted[claim]} of {total} parts"

        gists = (f"{GISTS[claim]} ({claim}{share(claim)})" for claim in claims.index[claims])
        return listing(gists) or "none"

    holding, failing = n_parts(REPRODUCED), n_parts(NOT_REPRODUCED)
    holds = named(verdict == REPRODUCED)
    if (unrefuted := (verdict == INCONCLUSIVE) & (holding > 0) & (failing == 0)).any():
        holds += f"; and, with their other parts undecided, {named(unrefuted, holding)}"
    counts = listing(
        f"{n} {words}" for outcome, words in OUTCOMES.items() if (n := sum(verdict == outcome))
    )
    return "\n".join(
        [
            f"The {len(verdict)} claims of Rosen (2003) and of Leibo, Mutch & Poggio (2011) come "
            f"out as {counts}.",
            f"What holds: {holds}.",
            f"What fails: {named(failing > 0, failing)}.",
            *_stimuli(results),
            *_novice(results),
        ]
    )


def calibration_note() -> str:
    """What a reader should know about the calibrated stimuli."""
    return (
        f"By default the thesis's {calibrated_words(Faces)}, fitted to its fMRI values; by a "
        "model's judgement, many of them look like caricatures. Its cars are fitted to the car "
        f"expert's scores. {PILOTS}"
    )


def _stimuli(results: xr.Dataset) -> list[str]:
    if "spread_in_c2" not in results:
        return []
    used, standard = results["spread_in_c2"].values
    thesis = results.sel(claim=results["claim"].str.startswith("T"))
    now, before = (int((thesis[name] == REPRODUCED).sum()) for name in ("verdict", "uncalibrated"))
    return [
        f"Of the thesis's claims, {now} reproduce on faces calibrated to its fMRI values (which "
        f"lie a squared distance of {used:.2f} apart in C2), and {before} on our standard ones "
        f"({standard:.2f})."
    ]


def _novice(results: xr.Dataset) -> list[str]:
    effect = next((check for check in checks_of(results) if check.name == "T4.novice"), None)
    if effect is None:
        return []
    scores = f"The face novice scores {effect.floor_score:.2f} upright, where the thesis has 0.79"
    if effect.floor_score < effect.floor:
        return [f"{scores}, which is too near chance to decide the claims that rest on it."]
    return [f"{scores}, with an inversion effect of {effect.ours:.2f}."]
