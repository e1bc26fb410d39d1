"""The experiments of Rosen (2003), on the inversion effect as expertise."""
