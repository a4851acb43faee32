"""Fine-tuning an ImageNet backbone on patches: see `pipeline.train`. `folders` and `cutting` need no torch."""
