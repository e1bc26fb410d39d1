"""What goes to disk: the cache, results and dictionaries."""

from cortex.store.cache import Cache
from cortex.store.files import read_dataset

__all__ = ["Cache", "read_dataset"]
