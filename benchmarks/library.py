"""Speed and accuracy of the library's functions, on whatever device JAX finds."""

import jax
import numpy as np
from skimage import data

from benchmarks.measure import seconds, show
from cortex.model import HMAX, encode, hmax1999, serre2007
from cortex.run import load_study
from cortex.stimuli import Cars, Faces, Mesh, Scene, render
from cortex.stimuli.image_files import resize
from tests import reference

MORE = 1 if jax.default_backend() == "cpu" else 16


def photographs(n: int, height: int, width: int) -> np.ndarray:
    """Overlapping crops of one photograph."""
    source = resize(data.camera(), 2 * max(height, width))
    corners = np.random.default_rng(0).integers(max(height, width), size=(n, 2))
    return np.array([source[row : row + height, col : col + width] for row, col in corners])


def patches(n: int, sizes: tuple[int, ...] = (4, 8, 12, 16)) -> list[np.ndarray]:
    """Random patches: their values do not affect the time."""
    return [0.3 * np.random.default_rng(k).random((n // len(sizes), 4, k, k)) for k in sizes]


def matrix_rate() -> None:
    """The yardstick for every other figure."""
    side = 2048 if MORE == 1 else 8192
    matrix = jax.random.normal(jax.random.key(0), (side, side))
    product = jax.jit(lambda a: jax.numpy.matmul(a, a, precision="highest"))
    show(
        "float32 matrix product",
        f"{2e-9 * side**3 / seconds(lambda: product(matrix), 15)[1]:,.0f} GFLOP/s",
    )


def encode_rate(name: str, model: HMAX, n: int, height: int = 128, width: int = 128) -> float:
    """Time `encode` from host memory to host memory."""
    images = photographs(n * MORE, height, width)
    first, later = seconds(lambda: encode(model, images), 3)
    rate = len(images) / later
    detail = (
        f"{rate * height * width / 1e6:.1f} Mpixel/s, compiled in {max(first - later, 0):.1f} s"
    )
    show(f"encode, {name}, {height} x {width}", f"{rate:,.1f} images/s ({detail})")
    return rate


def models() -> None:
    """Both models, against image size, dictionary size and the float64 reference."""
    image, model = photographs(1, 128, 128)[0], hmax1999()
    rate = encode_rate("hmax1999", model, 2048)
    expected = reference.hardwired_c2(reference.c1(image, "zero"))
    slow = seconds(lambda: reference.hardwired_c2(reference.c1(image, "zero")), 1)[1]
    error = np.abs(encode(model, image[None]) - expected).max()
    show(
        "  float64 reference",
        f"{1 / slow:.1f} images/s; ours is {rate * slow:,.0f} times, error {error:.0e}",
    )
    for n, height, width in [(4096, 64, 64), (512, 157, 211), (64, 512, 512), (16, 1024, 1024)]:
        encode_rate("hmax1999", model, n, height, width)
    encode_rate("hmax1999 with 256 patches", hmax1999(patches=patches(256, (5,))), 512)
    for count, n in [(24, 512), (1000, 256), (2000, 128), (20_000, 16)]:
        encode_rate(f"serre2007 with {count:,} patches", serre2007(patches(count)), n)
    encode_rate("serre2007 with 1,000 patches", serre2007(patches(1000)), 8, 384, 512)
    for name, one in (("hmax1999", model), ("serre2007", serre2007(patches(1000)))):
        forward, gradient = jax.jit(one), jax.jit(jax.grad(lambda x, one=one: one(x).sum()))
        times = [seconds(lambda f=f: f(image), 30)[1] for f in (forward, gradient)]
        show(f"one image, {name}", f"{1e3 * times[0]:.1f} ms; its gradient {1e3 * times[1]:.1f} ms")


def terrain(side: int) -> Mesh:
    """A rippled sheet of 2 `side` squared triangles."""
    x, y = np.mgrid[-0.9 : 0.9 : 1j * (side + 1), -0.9 : 0.9 : 1j * (side + 1)].reshape(2, -1)
    corner = np.arange(len(x)).reshape(side + 1, -1)[:-1, :-1].reshape(-1, 1)
    triangles = np.vstack([corner + step for step in ([0, side + 1, 1], [1, side + 1, side + 2])])
    return jax.device_put(
        Mesh(np.column_stack([x, y, 0.1 * np.sin(9 * x) * np.cos(7 * y)]), triangles)
    )


def renderer() -> None:
    """Object classes at random views, with shadows, and single meshes."""
    rng = np.random.default_rng(0)
    cases = [
        ("faces", Faces(), 1024),
        ("faces with hair", Faces(hair=True), 256),
        ("cars", Cars(), 512),
        ("faces", Faces(size=512), 32),
    ]
    for name, objects, n in cases:
        identities, scene = (
            objects.sample(rng, n * MORE),
            objects.scene(yaw=rng.uniform(-90, 90, n * MORE)),
        )
        first, later = seconds(lambda o=objects, i=identities, s=scene: o.images(i, s), 3)
        show(
            f"render, {name}, {objects.size} x {objects.size}",
            f"{n * MORE / later:,.0f} images/s (compiled in {max(first - later, 0):.1f} s)",
        )
    for mesh in (terrain(16), terrain(224)):
        later = seconds(lambda mesh=mesh: render(mesh, Scene(yaw=30.0)), 20)[1]
        show(f"render, one mesh of {len(mesh.triangles):,} triangles", f"{1e3 * later:.1f} ms")


def grid(cache: str) -> None:
    """The parameter grid once its features are cached."""
    for sigmas in ("[0.1,0.12,0.14,0.16,0.18,0.2,0.4,0.8]", str([i / 100 for i in range(10, 90)])):
        study = load_study(
            ["+experiment=expertise_grid", f"cache_dir={cache}", f"grid.sigma={sigmas}"]
        )
        n = len(study.cells().settings)
        jax.clear_caches()
        first, later = seconds(study.cells, 1)
        show(
            f"grid of {n:,} cells, after the features",
            f"{first:.1f} s with compiling, {later:.1f} s without",
        )
