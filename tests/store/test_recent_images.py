import numpy as np

from cortex.store import recent_images
from cortex.store.recent_images import recalled, remembering_images
from cortex.tallies import tally, tallying


def test_images_are_drawn_once_within_a_block_and_the_limit(monkeypatch):
    drawn = []

    def draw(rows):
        for (value,) in rows:
            drawn.append(value)
            tally("clipped", value / 10)
            yield np.full((2, 2), value)

    def ask(maker, *values):
        drawn.clear()
        with tallying() as tallies:
            images = list(recalled(maker, np.array(values, float)[:, None], draw))
        assert [image[0, 0] for image in images] == list(values)
        assert tallies["clipped"] == (len(values), len(values), max(values) / 10)
        return drawn

    monkeypatch.setattr(recent_images, "MAX_BYTES", 3 * 32)
    with remembering_images():
        assert ask("faces", 1, 2) == [1, 2]
        assert ask("faces", 2, 3, 1) == [3]
        assert ask("cars", 1) == [1]
        assert ask("faces", 1, 2, 3) == [2]
        assert ask(draw, 1) == [1] and ask(draw, 1) == [1]  # a function has no key
    assert ask("faces", 3) == [3]
