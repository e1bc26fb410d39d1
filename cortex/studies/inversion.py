"""`+experiment=inversion`: Rosen (2003), sections 3.1.3 and 3.1.6."""

from collections.abc import Iterator

import jax
import numpy as np
import pandas as pd
import xarray as xr
from jaxtyping import Array, Float

from cortex.model import TunedUnits
from cortex.studies.claims import Check, Measure, provided
from cortex.studies.encoder import ORIENTATIONS
from cortex.studies.intervals import resample, summarise
from cortex.studies.observers import ABOVE_CHANCE, SMALL_EFFECT, tunings_of
from cortex.studies.thesis import Morphs, ObserverStudy, inversion_effect
from cortex.studies.widths import Widths
from cortex.tasks import Trial
from cortex.tasks.recognition import HEADLINE_MORPH

# Our stimuli are not the thesis's, so its digits are met if they are met this closely.
NEAR = 0.1


class Inversion(ObserverStudy):
    """The inversion effect as expertise

    Observers with units tuned to upright objects tell a studied object from its morphs, with all
    images upright or all inverted.
    """

    morphs: Morphs

    def run(self) -> xr.Dataset:
        population, pairs = self.population(), self.pairs()
        shares = np.array([0, *self.morphs, 1])
        line = self.encoder.upright_and_inverted(pairs.morphs(shares))
        studied = line[:, :1, :, :1]
        c2 = Trial(studied, studied, line[:, 1:-1])
        coords = {"observer": list(self.observers), "orientation": ORIENTATIONS}

        def pooled(values: list[np.ndarray], dim: str, labels: np.ndarray) -> xr.DataArray:
            dims = (*coords, dim, "target", "partner")
            by_pair = xr.DataArray(np.array(values), coords | {dim: labels}, dims)
            return resample(by_pair, pairs.counts)

        observers, widths = self.observers.values(), population.widths
        scores = [o.accuracy(population, c2, self.ranks, self.noise_on) for o in observers]
        accuracy = pooled(scores, "morph", shares[1:-1])
        curves = [_own_unit(line, widths, o.n_afferents, o.sigma) for o in observers]
        response = pooled(curves, "share", shares)
        headline = accuracy.sel(morph=HEADLINE_MORPH, drop=True)

        published = [
            [getattr(self.published.get(name), side, np.nan) for side in ORIENTATIONS]
            for name in self.observers
        ]
        results = xr.merge(
            [
                summarise(accuracy, "accuracy", "ci"),
                summarise(inversion_effect(headline), "effect"),
                summarise(response, "response"),
                self.verdicts([*self._tuning_checks(response), *self._accuracy_checks(headline)]),
            ]
        )
        return results.assign(
            thesis=(tuple(coords), published),
            templates=self.template_pictures(),
            morph_line=self.morph_pictures(pairs, shares),
        ).assign_attrs(
            widths.describe(
                "Proportion correct at the 50% morph, with 95% intervals over identities.",
                tunings_of(self.observers),
            )
        )

    def table(self, results: xr.Dataset) -> pd.DataFrame:
        headline = results[["accuracy", "ci_low", "ci_high"]].sel(morph=HEADLINE_MORPH, drop=True)
        return headline.to_dataframe(["observer", "orientation"])

    def _tuning_checks(self, response: xr.DataArray) -> Iterator[Check]:
        if not {"expert", "novice"} <= set(self.observers):
            return
        fall = response.sel(share=0, drop=True) - response.sel(share=HEADLINE_MORPH, drop=True)
        expert, novice = fall.sel(observer="expert"), fall.sel(observer="novice")
        faster = (expert - novice).sel(orientation="upright")
        what = "Fall in response by the 50% morph"
        yield Measure("T1", f"{what}: expert minus novice, upright", faster, "large").above(0)
        flat = expert.sel(orientation="inverted")
        yield Measure("T1", f"{what}: expert, inverted", flat, "near 0").within(-0.05, 0.05)

    def _accuracy_checks(self, accuracy: xr.DataArray) -> Iterator[Check]:
        for name, paper in self.published.items():
            if name not in self.observers:
                continue
            ours, size = accuracy.sel(observer=name), paper.upright - paper.inverted
            effect = Measure(
                paper.claim, f"Inversion effect, {name}", inversion_effect(ours), f"{size:.4f}"
            )
            large = size > SMALL_EFFECT
            checks = [
                effect.above(SMALL_EFFECT) if large else effect.within(-SMALL_EFFECT, SMALL_EFFECT)
            ]
            for side in ORIENTATIONS:
                value, samples = getattr(paper, side), ours.sel(orientation=side)
                measure = Measure(paper.claim, f"Accuracy, {name}, {side}", samples, f"{value:.4f}")
                checks.append(measure.within(value - NEAR, min(value + NEAR, 1)))
            # An observer at chance has a small effect and a low inverted score, and proves nothing.
            able = bool(ours.sel(orientation="upright", resample=0) >= ABOVE_CHANCE)
            reason = f"upright accuracy is at least {ABOVE_CHANCE}"
            yield from (provided(check, able, reason) for check in checks)


@jax.jit
def _own_unit(
    line: Float[Array, "orientation share target partner feature"],
    widths: Widths,
    n_afferents: int,
    sigma: float,
) -> Float[Array, "orientation share target partner"]:
    """Figure 3.2: the response, along each morph line, of a unit tuned to its upright target."""

    def respond(c2: Float[Array, "orientation share partner feature"]) -> Array:
        width = widths(n_afferents, sigma)
        return TunedUnits.tune(c2[0, 0, :1], n_afferents, width, widths.baseline)(c2)[..., 0]

    return jax.vmap(respond, in_axes=2, out_axes=2)(line)
