"""A value with its interval, written with only the digits that the interval supports."""

from math import floor, isfinite, log10, nan
from typing import Any, NamedTuple, Self

import xarray as xr

# The significant digits of a number that has no interval, and the most that any interval earns.
PLAIN_DIGITS, MOST_DIGITS = 3, 4
MOST_DECIMALS = 6
ROUNDING = 1e-13  # ends that differ by a smaller share than this are equal


class Estimate(NamedTuple):
    """A value and the ends of its 95% interval.

    Examples:
        >>> effect = Estimate(0.29134, 0.21456, 0.37021)
        >>> effect.brackets(), effect.points
        ('0.29 [0.21, 0.37]', '29 percentage points (95% interval 21 to 37)')
        >>> effect.choose("worse", "better", "not clearly different")
        'worse'
    """

    value: float
    low: float = nan
    high: float = nan

    @classmethod
    def of(cls, results: xr.Dataset, name: str, prefix: str | None = None, **where: Any) -> Self:
        """One entry of what `summarise(samples, name, prefix)` gave, chosen by its coordinates."""
        names = name, f"{prefix or name}_low", f"{prefix or name}_high"
        return cls(*(float(results[key].sel(where).item()) for key in names))

    def times(self, factor: float) -> Self:
        """The same in another unit, or with -1 the opposite difference."""
        return type(self)(self.value * factor, *sorted([self.low * factor, self.high * factor]))

    def side(self, reference: float = 0.0) -> int:
        """1 if the whole interval is above the reference, -1 if it is below, and otherwise 0."""
        return int(self.low > reference) - int(self.high < reference)

    def choose(self, above: str, below: str, unclear: str, reference: float = 0.0) -> str:
        """The words for where the whole interval lies."""
        return {1: above, -1: below, 0: unclear}[self.side(reference)]

    def digits(self, *references: float) -> tuple[str, str, str]:
        """The value and the two ends, rounded alike.

        Half of the interval's width gets one significant digit, or two if the first is a 1. An end
        keeps more if it would otherwise seem to touch 0 or one of the `references`.
        """
        if not (all(map(isfinite, self)) and self.high - self.low > ROUNDING * abs(self.high)):
            value, low, high = map(plain, self)
            return value, low, high
        most = min(MOST_DIGITS - 1 - _exponent(max(map(abs, self))), MOST_DECIMALS)
        decimals = min(-_exponent((self.high - self.low) / 4), most)
        if all(number == round(number) for number in self):  # counts, which are exact
            decimals = most = 0
        marks = [mark for mark in (0, *references) if isfinite(mark)]

        outside = [mark for mark in marks if not self.low <= mark <= self.high]

        def text(number: float, marks: list[float]) -> str:
            def is_faithful(places: int) -> bool:
                shown = round(number, places)
                return all(_sign(number - mark) == _sign(shown - mark) for mark in marks)

            # In a long, lopsided interval, the small numbers still keep their first digit.
            least = max(decimals, -_exponent(abs(number))) if number and self.side() else decimals
            return _fixed(number, next(filter(is_faithful, range(least, most)), most))

        return text(self.value, outside), text(self.low, marks), text(self.high, marks)

    def brackets(self, *references: float) -> str:
        """For a table. A missing value is empty."""
        value, low, high = self.digits(*references)
        return f"{value} [{low}, {high}]" if low and high else value

    def words(self, unit: str = "", *references: float) -> str:
        """For a sentence, with the `unit` after the value."""
        value, low, high = self.digits(*references)
        if not value:
            return "an undefined amount"
        return f"{value}{unit} (95% interval {low} to {high})" if low and high else value + unit

    @property
    def rounded(self) -> str:
        """The value alone."""
        return self.digits()[0] or "undefined"

    @property
    def percent(self) -> str:
        """A proportion as a whole percentage, without its interval."""
        return "over 99%" if 0.995 <= self.value < 1 else f"{self.value:.0%}"

    @property
    def points(self) -> str:
        """A difference between two proportions."""
        return self.times(100).words(" percentage points")

    def __str__(self) -> str:
        return self.words()


def plain(value: float) -> str:
    """A number that has no interval. Whole numbers keep every digit, and NaN is empty."""
    if value != value:
        return ""
    if isfinite(value) and 10**PLAIN_DIGITS <= abs(value) + 0.5 < 1e15:
        return f"{value:,.0f}"
    return f"{value + 0:.{PLAIN_DIGITS}g}"


def plus_minus(mean: float, sd: float) -> str:
    """A mean and its SD, rounded as if the SD were half of an interval.

    Examples:
        >>> plus_minus(0.81734, 0.0312)
        '0.82 ± 0.03'
    """
    if not (isfinite(mean + sd) and sd > 0):
        return plain(mean)
    decimals = min(-_exponent(sd / 2), MOST_DIGITS - 1 - _exponent(max(abs(mean), 1)))
    return f"{_fixed(mean, decimals)} ± {_fixed(sd, decimals)}"


def _fixed(value: float, decimals: int) -> str:
    return f"{round(value, decimals) + 0:,.{max(decimals, 0)}f}"  # adding 0 turns -0 into 0


def _exponent(value: float) -> int:
    return floor(log10(value) + 1e-9)


def _sign(value: float) -> int:
    return int(value > 0) - int(value < 0)
