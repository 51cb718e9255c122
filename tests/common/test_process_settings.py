"""nyears leaves the caller's process as it found it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy  # noqa: F401  (loads BLAS)
import pytest
from threadpoolctl import threadpool_info

from nyears.common.threads import single_threaded_blas


def passes(program):
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize(("setup", "heard"), [("", True), ("getLogger('nyears').setLevel('WARNING')", False)])
def test_the_logging_switch_may_be_set_before_the_import(setup, heard):
    done = passes(f"from logging import *\n{setup}\nfrom nyears.common.progress import note\nnote('hello')")
    assert ("hello" in done.stderr) == heard


def test_importing_adds_no_warning_filter_and_shows_no_warning():
    done = passes("""
import warnings, numpy
before = list(warnings.filters)
from nyears import Forecaster, read_graph
assert warnings.filters == before
from nyears import NYearsTransform
import nyears.forecast.train.training, nyears.hetero
assert "jit.script" not in str(warnings.filters)
assert "torch::jit::fuser" in str(warnings.filters), "torch's own filter was dropped"
""")
    assert "jit.script" not in done.stderr


def test_thread_limits_that_overlap_are_undone():
    def blas_threads():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    before = blas_threads()
    with ThreadPoolExecutor(1) as other_thread:
        first = single_threaded_blas()
        first.__enter__()
        second = other_thread.submit(single_threaded_blas).result()
        other_thread.submit(second.__enter__).result()
        first.__exit__(None, None, None)
        other_thread.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == before
