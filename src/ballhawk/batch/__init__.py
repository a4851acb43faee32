"""Detection over whole inputs: in this process, on local cores or on a Dask cluster, with one result."""

from ballhawk.batch.parallel import detect_parallel
from ballhawk.batch.serial import Options, Result, detect_sources
from ballhawk.batch.worker import Recipe

__all__ = ["Options", "Recipe", "Result", "detect_parallel", "detect_sources"]
