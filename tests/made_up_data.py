"""Small made-up files in the layout of each public data set."""

import numpy as np
import pandas as pd
from PIL import Image
from scipy.io import savemat
from scipy.spatial.distance import pdist, squareform
from skimage import data

from cortex.datasets import face_matching, objects92
from cortex.datasets.face_patch_am import VIEWS
from cortex.datasets.london import POSES

N_OBJECTS, N_PAIRS, N_WORKERS = 8, 8, 6
WORKER = "A9SECRET"


def crop(index, shift=0):
    """One of many unlike colour pictures, or nearly the same one if it is shifted."""
    top, left = 47 * (index % 8) + shift, 90 * (index // 8 % 5)
    return data.astronaut()[top::2, left::2][:48, :48]


def save(pixels, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def struct_array(shape, **fields):
    array = np.empty(shape, [(name, object) for name in fields])
    for name, values in fields.items():
        for index, value in zip(np.ndindex(shape), values, strict=True):
            array[name][index] = value
    return array


def write_objects92(folder):
    """Returns the images, and each measure's dissimilarities by subject, with sessions apart."""
    folder.mkdir(parents=True)
    rng, images = np.random.default_rng(0), np.array([crop(i) for i in range(N_OBJECTS)])
    true = pdist(images.mean(axis=-1).reshape(N_OBJECTS, -1), "correlation")
    brains, monkeys, judged, model = (
        true + 0.4 * rng.random((*shape, len(true))) for shape in ((3, 2), (2,), (4,), (1,))
    )
    stimuli = struct_array((N_OBJECTS,), image=images, category=["face"] * N_OBJECTS)
    savemat(
        folder / objects92.SUPPLEMENT,
        {"stimuli_92objs": stimuli, "RDMs_mIT_hIT_fig1": struct_array((2,), RDM=monkeys)},
    )
    names = [f"hIT | S{who} | Session: {session}" for who, session in np.ndindex(3, 2)]
    sessions = struct_array((3, 2), RDM=map(squareform, brains.reshape(6, -1)), name=names)
    savemat(folder / objects92.BRAINS, {"RDMs": sessions})
    judgements = struct_array((4,), RDM=map(squareform, judged))
    savemat(folder / objects92.JUDGEMENTS, {"rdms_behav_92": judgements})
    savemat(folder / objects92.HMAX, {"rdm92_HMAXnatImPatch": squareform(model[0])})
    measures = {"monkey_it": monkeys[:1], "judgements": judged, "published_hmax": model}
    return images, {"human_it": brains} | measures


def write_face_matching(folder):
    """The first half of the pairs show one picture twice. Returns each experiment's answers."""
    rng, same = np.random.default_rng(0), np.arange(N_PAIRS) < N_PAIRS // 2
    answers = (rng.random((3, N_WORKERS, N_PAIRS)) < np.where(same, 0.8, 0.3)).astype(int)
    for number, said in enumerate(answers, 1):
        lines = ["workerid, condition, stimulus, ground_truth, response, correct, rt"]
        for worker in range(N_WORKERS):
            for pair in rng.permutation(N_PAIRS):
                truth, response = int(same[pair]), said[worker, pair]
                cells = f"{pair + 1:03}, {truth}, {response}, {int(truth == response)}, 900"
                lines.append(f"{WORKER}{worker},  150, {cells}")
        (path := folder / face_matching.ANSWERS.format(number)).parent.mkdir(parents=True)
        path.write_text("\n".join(lines))
        for pair in range(N_PAIRS):
            pictures = crop(pair), crop(pair if same[pair] else pair + 8 * number, shift=1)
            for side, pixels in enumerate(pictures, 1):
                save(pixels, folder / face_matching.PAIRS.format(number) / f"{pair + 1}_{side}.png")
    for index in range(3 * face_matching.TEMPLATE_VIEWS):
        pixels = crop(32 + index // 7, shift=index % 7)
        save(pixels, folder / face_matching.TEMPLATES / f"{index + 1}.png")
    return answers


def write_face_patch_am(folder, n_sites=5, n_people=4):
    """Spikes fall at 10 to 14 ms. Returns the mean counts at 11 to 13 of all sites but the last.

    That one has a single repeat of an image.
    """
    import rdata

    folder.mkdir(parents=True)
    rng, views = np.random.default_rng(0), [*VIEWS, "back"]
    rates = rng.uniform(0, 9, (n_sites, n_people, 1)) + rng.uniform(0, 3, (n_sites, 1, len(views)))
    spikes = rng.poisson(rates[..., None, None], (*rates.shape, 2, 4))
    person, view, _ = np.indices(spikes.shape[1:-1]).reshape(3, -1)
    for site, own in enumerate(spikes):
        frame = pd.DataFrame(
            own.reshape(-1, 4).astype("i4"), columns=[f"time.{t}_{t + 1}" for t in range(10, 14)]
        )
        frame["labels.person"] = pd.Categorical((person + 1).astype(str))
        frame["labels.orientation"] = pd.Categorical(np.array(views)[view])
        frame = frame.iloc[int(site == n_sites - 1) :].sample(frac=1, random_state=site)
        path = folder / f"raster_data_bert_am_site{site:03}.rda"
        rdata.write_rda(path, {"raster_data": frame.reset_index(drop=True)})
    return spikes[:-1, :, :-1, :, 1:3].sum(axis=-1).mean(axis=-1).transpose(1, 2, 0)


def write_rdm(folder):
    """Images, and a table of the dissimilarities of their pixels. Returns names and matrix."""
    names = [f"Thing {index}.png" for index in range(5, 5 + N_OBJECTS)]
    images = np.array([crop(index)[..., 1] for index in range(N_OBJECTS)])
    for name, pixels in zip(names, images, strict=True):
        save(pixels, folder / "images" / name)
    matrix = squareform(pdist(images.reshape(N_OBJECTS, -1), "correlation")).round(4)
    pd.DataFrame(matrix, names, names).to_csv(folder / "it.csv")
    return names, matrix


def write_london(folder, people=range(1, 13), seed=0):
    """Only the top edge, which stands for hair, is the same in all of a person's photographs."""
    rng = np.random.default_rng(seed)
    for person in people:
        hair = rng.integers(256, size=(2, 8))
        for number, pose in enumerate(POSES, 1):
            blocks = np.vstack([hair, rng.integers(100, 156, size=(6, 8))])
            (folder / pose).mkdir(parents=True, exist_ok=True)
            picture = Image.fromarray(np.uint8(blocks).repeat(9, 0).repeat(9, 1))
            picture.save(folder / pose / f"{person:03}_{number:02}.jpg")
        (folder / "neutral_front" / f"{person:03}_03.tem").write_text("189")
    return folder


def write_classes(folder, counts=(7, 6, 9)):
    """Gratings of any phase and two shapes. A class is an orientation, which pixels cannot tell."""
    rng = np.random.default_rng(0)
    for name, angle, count in zip(("accordion", "ant", "=x"), (0, 1, 2), counts, strict=False):
        (folder / name).mkdir(parents=True)
        for n in range(count):
            row, col = np.mgrid[:48, : (48, 64)[n % 2]]
            wave = np.sin(row * np.cos(angle) + col * np.sin(angle) + rng.uniform(0, 2 * np.pi))
            image = np.uint8(128 + 90 * wave + rng.uniform(-20, 20, wave.shape))
            Image.fromarray(image).save(folder / name / f"image_{n:04}.jpg")
    (folder / "accordion" / "tmp").write_text("a stray file")
    return folder


# For the manual's commands: what writes each data set to a folder, and the settings that suit it.
SMALL_COPIES = {
    "objects92": (write_objects92, "dataset.path=copy"),
    "face_matching": (write_face_matching, "dataset.path=copy dataset.size=48"),
    "face_patch_am": (
        write_face_patch_am,
        "dataset.path=copy dataset.window=[11,13] n_templates=3 views=[-60,0,60]",
    ),
    "london": (
        write_london,
        "dataset.path=copy dataset.size=48 dataset.controls=[] n_templates=3",
    ),
    "caltech101": (write_classes, "dataset.path=copy dataset.size=48 dataset.n_train=2"),
    "rdm": (write_rdm, "dataset.path=copy/it.csv dataset.images=copy/images dataset.size=48"),
}
