"""What the report of a fit asks, answers and gives as its methods."""

from typing import TYPE_CHECKING

import xarray as xr

from cortex.stats.estimates import Estimate
from cortex.store.explanation import Explanation, TrialPicture
from cortex.studies.parts.words.explaining import counted, explained, levels, listing, sentences
from cortex.studies.parts.words.model_words import feature_methods, model_name
from cortex.studies.parts.words.observer_words import (
    choice_row,
    decision_methods,
    morph_trial,
    observer_terms,
    pair_methods,
    unit_methods,
)
from cortex.studies.parts.words.stimulus_words import stimulus_methods
from cortex.studies.probes.fit.summary import CONCLUSIONS, warnings

if TYPE_CHECKING:
    from cortex.studies.probes.fit.fit import Fit

SUBJECTS_NAMED = 4
FITTED = {"sigma": "sigma", "noise": "noise SD", "lapse": "lapse rate"}
TERMS = {
    "Lapse rate": "The share of trials on which a subject guesses, whatever the images are.",
    "Tuning": "How selective the units are, which sigma and the number of afferents decide.",
    "Account": "A guess at what differs between subjects: nothing, lapses, noise, tuning or all.",
    "Held-out trials": "Trials that were left out of a fit, to test how well it predicts.",
    "Deviance": "A measure of misfit. If the model is right, it is near the number of conditions.",
}


def explanation(study: "Fit", results: xr.Dataset) -> Explanation:
    """Whether the subjects differ, the first subjects' estimates, and any reason for doubt."""
    subjects = results["subject"].values.tolist()

    def estimates(subject: str) -> str:
        found = (
            f"a {words} of "
            f"{Estimate.of(results, 'estimate', 'ci', subject=subject, parameter=name)}"
            for name, words in FITTED.items()
        )
        limited = (results["note"].sel(subject=subject, parameter=list(FITTED)) != "").any()
        return sentences(
            f"'{subject}' is best described by {listing(found)}.",
            "The limits of the search decided some of this; see the table's notes." * bool(limited),
        )

    simulated = "No file of answers was given, so these subjects are simulated, not people."
    verdict = results["better_account"].item() if "better_account" in results else None
    more = len(subjects) - SUBJECTS_NAMED
    return explained(
        study,
        results,
        question=f"Which tuning and noise make {model_name(study.features)} answer as each subject "
        "did? If the subjects differ, is it in their noise or in their tuning?",
        answer=[
            simulated * (study.data is None),
            f"{CONCLUSIONS[verdict]}." if verdict else "",
            *warnings(results),
            *map(estimates, subjects[:SUBJECTS_NAMED]),
            f"The table has {counted(more, 'more subject')}." * (more > 0),
        ],
        methods=[
            f"We fitted the observer model of Rosen (2003) to {int(results['n_trials'].sum()):,} "
            "two-alternative trials of "
            f"{counted(len(subjects), 'subject' if study.data else 'simulated subject')}.",
            *_model_methods(study, results),
            decision_methods(study.noise_on),
            _fit_methods(study, compared=bool(verdict)),
        ],
        terms=observer_terms({}) | TERMS,
        trial=_trial(study, results),
        figure="fits",
    )


def _model_methods(study: "Fit", results: xr.Dataset) -> list[str]:
    scale = float(study.population.widths.factors.mean())
    if shown := study.shown:
        n_units = len(shown.population.templates)
        return [
            stimulus_methods(shown.folder, "The model saw the subjects' own images. These"),
            feature_methods(study.seen_through, shown.folder),
            unit_methods(
                study, scale, f"{n_units:,} examples of identities that occurred in no trial"
            ),
        ]
    return [
        stimulus_methods(study.stimulus, "The model's stimuli"),
        "They stood in for those that the subjects saw." * bool(study.data),
        feature_methods(study.features, study.stimulus),
        unit_methods(study, scale),
        pair_methods(study),
        f"The partner's share in the distractor ran over {levels(results['morph'].values)}.",
    ]


def _fit_methods(study: "Fit", compared: bool) -> str:
    space = study.searched
    ranges = (
        f"the {words} from {low:g} to {high:g}"
        for words, (low, high) in zip(
            FITTED.values(), (getattr(space, name) for name in FITTED), strict=True
        )
    )
    accounts = (
        "Accounts of what differs between subjects were compared by five-fold cross-validation of "
        "the log likelihood."
    )
    return sentences(
        f"For each subject we maximised the binomial likelihood over {listing(ranges)}, with "
        f"{listing(space.n_afferents, 'or')} afferents and {listing(space.n_most_active, 'or')} "
        "deciding units. The 95% intervals are profile-likelihood intervals, which reflect the "
        "sampling of trials and not of identities.",
        accounts * compared,
    )


def _trial(study: "Fit", results: xr.Dataset) -> TrialPicture:
    if "trial_pictures" not in results:
        return morph_trial(study, results["morph_line"])
    row = choice_row(*results["trial_pictures"].values[0])
    caption = "One of the subjects' own trials. They studied an image, and then chose one of two."
    return TrialPicture(caption, {"": row})
