"""Making synthetic pairs: generation, pair filters, noise, and the corpus format."""
