"""Independent random streams from one seed."""

import zlib

import numpy as np


def random_stream(seed: int, purpose: str) -> np.random.Generator:
    """Each purpose has its own stream, so drawing more of one thing changes nothing else."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode())])
