"""What an observer does with unit responses. Pure JAX."""

from cortex.tasks.activity import mean_activity
from cortex.tasks.recognition import (
    Trial,
    expected_accuracy,
    most_active,
    random_subset,
    sample_trial,
)
from cortex.tasks.same_different import auc, correlation_distance, same_different

__all__ = [
    "Trial",
    "auc",
    "correlation_distance",
    "expected_accuracy",
    "mean_activity",
    "most_active",
    "random_subset",
    "same_different",
    "sample_trial",
]
