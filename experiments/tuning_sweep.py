"""Accuracy, and its slope, at many tuning widths in one `vmap`."""

import jax
import numpy as np

from cortex.model import TunedUnits, encode, hmax1999
from cortex.stimuli import Faces, morph
from cortex.tasks import Trial, expected_accuracy, most_active


def main(size: int = 128) -> None:
    faces, model, rng = Faces(size=size), hmax1999(), np.random.default_rng(0)
    templates = encode(model, faces.images(faces.sample(rng, 60)))
    targets, partners = faces.sample(rng, 10), faces.sample(rng, 10)
    studied = encode(model, faces.images(targets))
    distractors = encode(model, faces.images(morph(targets, partners, 0.5)))

    def accuracy(sigma: jax.Array) -> jax.Array:
        units = TunedUnits.tune(templates, n_afferents=160, sigma=sigma)
        trial = Trial(units(studied), units(studied), units(distractors))
        return expected_accuracy(trial, most_active(trial.studied, 32), noise=0.1).mean()

    sigmas = np.geomspace(0.02, 0.8, 9)
    values, slopes = jax.jit(jax.vmap(jax.value_and_grad(accuracy)))(sigmas)
    for sigma, value, slope in zip(sigmas, values, slopes, strict=True):
        print(f"sigma {sigma:.3f}: accuracy {value:.3f}, slope {slope:+.2f}")


if __name__ == "__main__":
    main()
