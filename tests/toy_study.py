"""A study that takes no time, and can end in each of the ways that a real job can."""

import os
import signal
import time
from pathlib import Path

import xarray as xr

from cortex.report.style import Plate, panels
from cortex.studies import Study

CONFIG = """# @package _global_
defaults:
  - /stimulus: spikes
  - _self_
_target_: toy_study.Toy
figures: null
path: null
fate: finish
"""


class Toy(Study):
    """A toy"""

    path: str | None
    fate: str

    def run(self):
        if self.fate == "interrupt":
            raise KeyboardInterrupt
        if self.fate == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.fate == "slow":
            time.sleep(20)
        draws = self.rng("toy").random(2)
        return xr.Dataset({"draw": ("trial", draws)}, {"trial": [0, 1]}, {"path": str(self.path)})

    def table(self, results):
        return results.to_dataframe()


def figures_that_look(results):
    """Notes which files a kill at this moment would leave."""
    Path("seen").write_text(" ".join(sorted(path.name for path in Path("run").glob("results*"))))
    yield Plate("empty", panels(1, 1, 2)[0], "Nothing.")
