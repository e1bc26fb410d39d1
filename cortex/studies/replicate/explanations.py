"""What the reports of the replication and of its checks ask, answer and give as their methods."""

import json
from typing import TYPE_CHECKING

import xarray as xr

from cortex.stats.estimates import Estimate, plain
from cortex.stats.verdicts import NOT_REPRODUCED, REPRODUCED
from cortex.stimuli import Faces
from cortex.store.explanation import Explanation
from cortex.studies.parts.words.explaining import (
    bootstrap_methods,
    counted,
    explained,
    levels,
    listing,
    sentences,
)
from cortex.studies.parts.words.model_words import feature_methods
from cortex.studies.parts.words.observer_words import (
    MORPH_TRIAL,
    inversion_picture,
    morph_trial,
    observer_terms,
    pair_methods,
    parameters,
    unit_methods,
)
from cortex.studies.parts.words.stimulus_words import noun, settings_words, stimulus_methods
from cortex.studies.replicate.readings import READINGS, UNIFORM_DRAWS
from cortex.studies.replicate.summary import GISTS
from cortex.studies.rosen2003.explanations import THESIS, thesis_stimuli
from cortex.studies.rosen2003.inversion import Inversion
from cortex.studies.rosen2003.rules import FMRI_RANGE, FMRI_SETTINGS
from cortex.studies.study import Study

if TYPE_CHECKING:
    from cortex.studies.replicate.calibrate import Calibrate
    from cortex.studies.replicate.noise_readings import NoiseReadings
    from cortex.studies.replicate.replicate import Replicate
    from cortex.studies.replicate.robustness import Robustness

STIMULUS_TERMS = {
    "Gamma": "How light becomes grey levels: a pixel is the radiance to the power 1 / gamma.",
    "Spread of shapes": "A factor on each object's difference in shape from the mean of its class.",
}
CLAIM_TERMS = {
    "Claim": "A statement of one of the papers. Those of Rosen (2003), the thesis, start with T.",
    "Part": "One measurable piece of a claim, with a rule that its 95% interval must meet.",
}
FMRI_TERM = {
    "fMRI fraction": "How much more active the units are for upright than for inverted faces, in "
    "percent."
}
VERDICT_METHODS = (
    "Each claim was divided into parts, each with a rule for one statistic. A part counted as "
    "reproduced if its whole 95% interval met the rule, as not reproduced if none of it did, and "
    "otherwise, or at floor or ceiling, as inconclusive."
)
READING_TERMS = {
    "Reading": "One meaning that the thesis's words about a noise of size s could have.",
    **{
        str(name): f"The reading in which the noise is {words}." for name, words in READINGS.items()
    },
}


def calibrate(study: "Calibrate", results: xr.Dataset) -> Explanation:
    """The best cell of the grid, and how near it comes to the thesis."""
    cell = {name: float(results.attrs[name]) for name in study.grid.fields()}
    best = results.sel(cell)
    design, one = study.inversion(cell), noun(study.stimulus)
    if isinstance(study.stimulus, Faces):
        values = [float(best[f"fmri_{name}"]) for name in FMRI_SETTINGS]
        inside = sum(FMRI_RANGE[0] <= value <= FMRI_RANGE[1] for value in values)
        outcome = (
            f"They give fMRI fractions of {listing(f'{plain(round(x, 0))}%' for x in values)}, of "
            f"which {inside} of {len(values)} lie within the thesis's {FMRI_RANGE[0]} to "
            f"{FMRI_RANGE[1]}%."
        )
        image = results["examples"].sel(stimuli="calibrated").values[0]
        caption = "The units' mean activity is measured for each calibrated face both ways up."
        trial, terms = inversion_picture(image, caption), FMRI_TERM
    else:
        paper = design.thesis["expert"]
        outcome = (
            f"With them the expert gets {float(best['expert_upright']):.0%} right upright and "
            f"{float(best['expert_inverted']):.0%} inverted, where the thesis has "
            f"{paper.upright:.0%} and {paper.inverted:.0%}."
        )
        trial, terms = morph_trial(design), observer_terms({"expert": design.observers["expert"]})
    return explained(
        study,
        results,
        question=f"The {one}s of {THESIS}, the thesis, are not available. Which settings make our "
        f"{one}s behave most like them in the HMAX model?",
        answer=[
            f"Of {counted(len(study.cells), 'combination')}, the nearest is gamma "
            f"{cell['gamma']:g}, a spread of {cell['spread']:g} and a lamp at "
            f"{cell['lamp_elevation']:g} degrees.",
            outcome,
            "These numbers were fitted, so they are no evidence for the thesis.",
        ],
        methods=[
            stimulus_methods(study.stimulus, "Before the calibration, the stimuli"),
            feature_methods(study.features, study.stimulus),
            unit_methods(design, 1),
            _calibration_methods(study),
            f"A noise of s was {READINGS[study.reading]}.",
        ],
        terms=STIMULUS_TERMS | terms | {"Loss": "The summed squared miss. Lower is nearer."},
        trial=trial,
        figure="loss",
    )


def noise_readings(study: "NoiseReadings", results: xr.Dataset) -> Explanation:
    """Which reading lies nearest to the thesis, and the noise that would mend the novice."""
    misses, chosen = json.loads(results.attrs["tables"]).values()
    on_faces, on_cars = (
        min(zip(misses[name], misses["reading"], strict=True)) for name in ("faces", "cars' novice")
    )
    faces = study.calibration["faces"]
    row = list(zip(chosen["reading"], chosen["class"], strict=True)).index(("both", "faces"))
    design = faces.inversion({name: chosen[name][row] for name in faces.grid.fields()})
    novice = results.sel(reading="both", stimulus="faces", observer="novice", orientation="upright")
    noise, observers = Estimate.of(results, "matching_noise"), results["observer"].values.tolist()
    matched = f"It would match the thesis's mean score at a noise SD of {noise}."
    return explained(
        study,
        results,
        question=f"{THESIS}, the thesis, leaves open what its noise is. Which meaning brings the "
        "HMAX model nearest to its scores, and above all to those of its novice?",
        answer=[
            f"On faces the reading '{on_faces[1]}' is nearest, and misses the thesis's scores by "
            f"{on_faces[0]:.2f} in proportion correct (root mean square). "
            + (
                "It is also nearest for the cars' novice, which is the independent check."
                if on_faces[1] == on_cars[1]
                else f"But '{on_cars[1]}' is nearest for the cars' novice, so no reading wins on "
                "both."
            ),
            sentences(
                "Under the default reading, 'both', the face novice gets "
                f"{float(novice['accuracy']):.0%} right upright, where the thesis has "
                f"{float(novice['thesis']):.0%}.",
                matched
                if noise.rounded != "undefined"
                else "No noise level that was tried matches it.",
            ),
        ],
        methods=[
            f"We compared {len(READINGS)} readings of a noise of s: "
            f"{'; '.join(READINGS.values())}. Uniform noise was sampled {UNIFORM_DRAWS:,} times, "
            "and the others were computed exactly.",
            "Under each reading the stimuli were calibrated anew.",
            *(
                sentences(
                    stimulus_methods(one.stimulus, f"Before that, the {name}"),
                    _calibration_methods(one),
                )
                for name, one in study.calibration.items()
            ),
            feature_methods(faces.features, faces.stimulus),
            f"The expert and the novice of {THESIS} were then scored at the 50% morph on "
            f"{study.n_draws} further sets of templates and targets.",
            MORPH_TRIAL,
            bootstrap_methods("those sets"),
        ],
        terms=READING_TERMS
        | observer_terms({name: design.observers[name] for name in observers})
        | FMRI_TERM
        | STIMULUS_TERMS,
        trial=morph_trial(design),
        figure="readings",
    )


def robustness(study: "Robustness", results: xr.Dataset) -> Explanation:
    """The claims by the share of variants in which they are reproduced."""
    n, verdict = results.sizes["variant"], results["claim_verdict"]
    holds, fails = ((verdict == v).sum("variant").to_series() for v in (REPRODUCED, NOT_REPRODUCED))

    def named(title: str, claims: list[str], counts: dict[str, int] | None = None) -> str:
        each = (f"{GISTS[c]} ({c}{f', in {counts[c]}' if counts else ''})" for c in claims)
        return f"{title}: {'; '.join(each)}." if claims else ""

    always, sometimes, never = (
        holds.index[chosen].tolist()
        for chosen in (holds == n, (holds > 0) & (holds < n), holds == 0)
    )
    design = study.experiments["inversion"]
    assert isinstance(design, Inversion)
    stimuli = [design.stimulus.replace(**settings) for settings in study.variants.values()]
    varied: dict[str, dict[str, None]] = {}
    for name, value in (item for one in study.variants.values() for item in one.items()):
        varied.setdefault(name, {})[str(value)] = None
    changes = settings_words({name: "/".join(values) for name, values in varied.items()})
    run = {k: s for k, s in study.experiments.items() if study.turned_faces or k != "rotation"}
    return explained(
        study,
        results,
        question=f"Do the claims of {THESIS} about faces depend on how the faces are drawn?",
        answer=[
            f"Of {counted(len(holds), 'claim')} tested on {counted(n, 'variant')} of the faces, "
            f"{len(always)} reproduced in all, {len(sometimes)} in some and {len(never)} in none.",
            named("Always reproduced", always),
            named("Sometimes reproduced", sometimes, holds.to_dict()),
            named("Never reproduced, which includes inconclusive and partial verdicts", never),
            named(
                "Contradicted in some or all variants",
                fails.index[fails > 0].tolist(),
                fails.to_dict(),
            ),
        ],
        methods=[
            f"We repeated experiments of {THESIS} on {counted(n, 'variant')} of the faces.",
            stimulus_methods(design.stimulus, "Before any change, the stimuli"),
            f"The variants combined these settings: {changes}." * bool(changes),
            feature_methods(design.features, *stimuli),
            _experiments(run),
            VERDICT_METHODS,
            bootstrap_methods("the test faces"),
        ],
        terms=CLAIM_TERMS
        | STIMULUS_TERMS
        | {
            "Spread in C2": "How far apart the faces lie for the model: the median squared "
            "distance from a new face to the templates, over the expert's afferents."
        }
        | observer_terms({k: o for k, o in design.observers.items() if k in ("expert", "novice")}),
        trial=morph_trial(design.replace(stimulus=stimuli[0])),
        figure="claims",
    )


def replicate(study: "Replicate", results: xr.Dataset) -> Explanation:
    """The summary's five sentences, and the design that all the experiments share."""
    methods, terms, trial = [], CLAIM_TERMS | FMRI_TERM, None
    if study.thesis:
        first = next(iter(study.thesis.values()))
        pooled = "A statistic was averaged over the seeds, with Student's 95% interval."
        methods += [
            f"We ran experiments of {THESIS} at {counted(study.n_seeds, 'random seed')}.",
            thesis_stimuli(first),
            feature_methods(first.features, first.stimulus),
            _experiments(study.thesis),
            pooled if study.n_seeds > 1 else bootstrap_methods("the test objects"),
            "Each was repeated on uncalibrated stimuli, and under the other rule for which "
            "alternatives get noise.",
        ]
    if isinstance(design := study.thesis.get("inversion"), Inversion):
        line = results["inversion.morph_line"].rename({"inversion.share": "share"})
        trial = morph_trial(design, line)
        terms |= observer_terms({k: o for k, o in design.observers.items() if k in design.thesis})
    if study.poster:
        first = next(iter(study.poster.values()))
        methods += [
            "We ran the same-different experiments of Leibo et al. (2011) once.",
            stimulus_methods(first.stimulus, "Their stimuli"),
            feature_methods(first.features, first.stimulus),
            _experiments(study.poster),
            bootstrap_methods("the objects"),
        ]
    terms["Claim"] += " Those of Leibo et al. (2011), the poster, start with P."
    return explained(
        study,
        results,
        question=f"Which claims of {THESIS} and of Leibo et al. (2011) about the HMAX model hold "
        "when their experiments are run again, on new stimuli?",
        answer=results.attrs["summary"].splitlines(),
        methods=[*methods, VERDICT_METHODS],
        terms=terms,
        trial=trial,
        figure="verdicts",
    )


def _calibration_methods(study: "Calibrate") -> str:
    grid, design = study.grid, study.inversion(study.cells[0])
    if isinstance(study.stimulus, Faces):
        settings = listing(
            f"({noise:g}, {sigma:g}, {n})" for noise, sigma, n in FMRI_SETTINGS.values()
        )
        loss = (
            f"The loss was the summed square of how far the fMRI fractions of {study.n_objects:,} "
            f"new faces fell outside {FMRI_RANGE[0]} to {FMRI_RANGE[1]}%, at the settings of noise "
            f"SD, sigma and afferents that {THESIS} names: {settings}."
        )
    else:
        loss = sentences(
            pair_methods(design),
            "The loss was the summed square of how far the expert's upright and inverted accuracy "
            f"at the 50% morph missed those of {THESIS}, over {counted(study.n_draws, 'set')} of "
            "cars.",
            f"The expert had {parameters(design.observers['expert'])}.",
        )
    return (
        f"We crossed gamma {levels(grid.gamma)}, spreads of {levels(grid.spread)}, and lamp "
        f"elevations of {levels(grid.lamp_elevation, ' degrees')}. {loss} Among equal losses, the "
        "combination nearest to the starting values won."
    )


def _experiments(studies: dict[str, Study]) -> str:
    """Each experiment by name, with its sizes and any stimulus or features unlike the first's."""
    first = next(iter(studies.values()))

    def design(study: Study) -> str:
        own = study.fields()
        tested = own.get("n_targets") or own.get("n_objects")
        sizes = [f"{own['n_templates']:,} templates"] if own.get("n_templates") else []
        sizes += [f"{tested:,} {noun(study.stimulus)}s"] if tested else []
        sizes += [f"pooled over {study.pooling.over}"] * (study.pooling.over != "none")
        if study.features != first.features:
            sizes.append(
                f"{study.features.n_units or 'its own'} {type(study.features).__name__.lower()} "
                "features"
            )
        return ", ".join(sizes) or type(study).__name__

    return f"The experiments were {listing(f'{k} ({design(s)})' for k, s in studies.items())}."
