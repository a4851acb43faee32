"""Learning a model of each method. The only package that imports torch."""
