"""Differentiable analyses and representational similarity. Pure JAX and NumPy."""

from cortex.analysis.accounts import compare_accounts, contrast_accounts
from cortex.analysis.attention import attended_c2
from cortex.analysis.attribution import gradient_maps, occlusion_map
from cortex.analysis.controversial import controversial_pairs
from cortex.analysis.fisher import fisher_information
from cortex.analysis.fit import fit_observers
from cortex.analysis.learning import Judge, PlasticUnits, practise
from cortex.analysis.matched_images import map_metamers, metamers
from cortex.analysis.psychometric import SearchSpace, Surface, Task
from cortex.analysis.rsa import dissimilarity
from cortex.analysis.search import Found, gradient_search
from cortex.analysis.sharing import compatibility
from cortex.analysis.synthesis import preferred_images, soft_c2
from cortex.analysis.view_tuning import population_similarity, tuning_indices

__all__ = [
    "Found",
    "Judge",
    "PlasticUnits",
    "SearchSpace",
    "Surface",
    "Task",
    "attended_c2",
    "compare_accounts",
    "compatibility",
    "contrast_accounts",
    "controversial_pairs",
    "dissimilarity",
    "fisher_information",
    "fit_observers",
    "gradient_maps",
    "gradient_search",
    "map_metamers",
    "metamers",
    "occlusion_map",
    "population_similarity",
    "practise",
    "preferred_images",
    "soft_c2",
    "tuning_indices",
]
