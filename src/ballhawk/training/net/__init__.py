"""Training and adapting the `net` method."""
