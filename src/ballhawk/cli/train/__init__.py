"""`ballhawk train`: one module for each method."""
