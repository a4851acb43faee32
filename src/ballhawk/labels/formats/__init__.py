"""One module for each label format. Each `read` takes a file's path and bytes, and returns a `Sheet`."""
