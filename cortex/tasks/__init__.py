"""What an observer does with unit responses. Pure JAX."""

from cortex.tasks.activity import mean_activity
from cortex.tasks.recognition import (
    Trial,
    expected_accuracy,
    most_active,
    random_subset,
    sample_trial,
)

__all__ = [
    "Trial",
    "expected_accuracy",
    "mean_activity",
    "most_active",
    "random_subset",
    "sample_trial",
]
