"""How the machine's cores are shared among the processes that build."""

import os

from joblib import cpu_count

from enhancer_assets.study import Study

_MAX_WORKERS = 4  # each can hold a cell line's sequences and a network
_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
)


def workers_for(study: Study) -> int:
    return study.execution.workers or min(cpu_count(), _MAX_WORKERS)


def thread_limits(study: Study) -> dict[str, str]:
    """The environment under which that many workers together fill the cores, and no more."""
    threads = str(max(cpu_count() // workers_for(study), 1))
    return {name: os.environ.get(name, threads) for name in _THREAD_VARIABLES}
