"""The `ballhawk` command: one thin module for each subcommand."""
