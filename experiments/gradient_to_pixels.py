"""Change one face's pixels, by gradient descent, until its C2 vector nears another face's."""

import jax
import jax.numpy as jnp
import numpy as np

from cortex.model import hmax1999
from cortex.stimuli import Faces


def main(size: int = 128) -> None:
    faces, model = Faces(size=size, background=0.5), hmax1999(borders="inside")
    image, other = faces.images(faces.sample(np.random.default_rng(0), 2))
    wanted = model(other)

    @jax.jit
    def step(image: jax.Array) -> tuple[jax.Array, jax.Array]:
        distance, slope = jax.value_and_grad(lambda x: jnp.linalg.norm(model(x) - wanted))(image)
        return jnp.clip(image - 0.01 * slope / jnp.abs(slope).max(), 0, 1), distance

    for count in range(101):
        image, distance = step(image)
        if count % 20 == 0:
            print(f"step {count}: C2 distance {distance:.4f}")


if __name__ == "__main__":
    main()
