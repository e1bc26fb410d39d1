"""Putting an experiment's explanation together, and the sentences that many of them need."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

import xarray as xr

from cortex.stats.estimates import Estimate
from cortex.stats.intervals import RESAMPLES
from cortex.store.explanation import Explanation, TrialPicture
from cortex.studies.parts.words.glossary import references_in, terms_in

if TYPE_CHECKING:
    from cortex.studies.study import Study

# How the line of a summary starts that `Widths.describe` gives to units that never respond.
SILENT = "The units are silent"
VERDICT_WORDS = {
    "reproduced": "reproduced",
    "partly": "partly reproduced",
    "not_reproduced": "not reproduced",
    "inconclusive": "inconclusive",
    "fitted": "used to calibrate the stimuli, and so no evidence",
}


def explained(
    study: "Study",
    results: xr.Dataset,
    *,
    question: str,
    answer: Sequence[str],
    methods: Sequence[str],
    terms: Mapping[str, str] | None = None,
    references: Sequence[str] = (),
    trial: TrialPicture | None = None,
    figure: str = "",
) -> Explanation:
    """An explanation from the paragraphs of its `answer` and the sentences of its `methods`.

    Empty ones are left out. The glossary adds the terms that the texts use and the works that they
    cite, so `terms` and `references` need only the experiment's own.
    """
    software = f"The run used cortex-hmax, with the random seed {study.seed}."
    paragraphs = "\n".join(filter(None, [*_cautions(results), *answer]))
    paragraph, own = sentences(*methods, software), dict(terms or {})
    text = sentences(question, paragraphs, paragraph, *own.values(), trial.caption if trial else "")
    shared = {term: meaning for term, meaning in terms_in(text).items() if term not in own}
    works = sorted({*references, *references_in(text)})
    return Explanation(question, paragraphs, paragraph, own | shared, works, trial, figure)


def sentences(*parts: str) -> str:
    """The parts that are not empty, as one paragraph."""
    return " ".join(filter(None, parts))


def listing(items: Iterable[object], last: str = "and") -> str:
    """Items as a sentence lists them.

    Examples:
        >>> listing(["faces", 0.5, 2000])
        'faces, 0.5 and 2,000'
    """
    words = [_word(item) for item in items]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def levels(values: Iterable[float], unit: str = "") -> str:
    """The values of a setting: each of a few, or else their number and their range.

    Examples:
        >>> levels([0, -10], " degrees"), levels(range(10))
        ('-10 and 0 degrees', '0 to 9 (10 levels)')
    """
    ordered = sorted(set(map(float, values)))
    if len(ordered) <= 8:
        return listing(ordered) + unit
    return f"{_word(ordered[0])} to {_word(ordered[-1])}{unit} ({len(ordered)} levels)"


def counted(n: int, noun: str, plural: str = "") -> str:
    """A number with its noun, such as "1 face" or "2,000 faces"."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def capital(text: str) -> str:
    """The text as the start of a sentence. Unlike `str.capitalize`, it leaves the rest alone."""
    return text[:1].upper() + text[1:]


def bootstrap_methods(over: str) -> str:
    """The sentence on intervals from `cortex.stats.intervals`, which resample `over`."""
    return f"The 95% intervals are percentiles of {RESAMPLES:,} bootstrap resamples of {over}."


def sorted_by_side(estimates: Mapping[str, Estimate]) -> tuple[list[str], list[str], list[str]]:
    """The names whose intervals lie above zero, those below it, and the others."""
    above, below, unclear = (
        [name for name, estimate in estimates.items() if estimate.side() == side]
        for side in (1, -1, 0)
    )
    return above, below, unclear


def claims_answer(results: xr.Dataset, paper: str) -> str:
    """The verdicts on a paper's claims in one sentence, or nothing if the run tests none."""
    if "verdict" not in results or not results["verdict"].size:
        return ""
    found = Counter(results["verdict"].values.tolist())
    tally = [f"{found[name]} {words}" for name, words in VERDICT_WORDS.items() if found[name]]
    return f"Verdicts on the claims of {paper} that this run tests: {'; '.join(tally)}."


def _cautions(results: xr.Dataset) -> list[str]:
    """What a reader must know before any answer."""
    lines = str(results.attrs.get("summary", "")).splitlines()
    stopped = "The run was interrupted, so this answer rests on the part that was finished."
    return [stopped] * bool(results.attrs.get("interrupted")) + [
        line for line in lines if line.startswith(SILENT)
    ]


def _word(item: object) -> str:
    return (
        f"{item:,g}" if isinstance(item, float) else f"{item:,}" if type(item) is int else str(item)
    )
