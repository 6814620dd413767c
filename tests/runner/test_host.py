"""A program that uses vscheck finds its own state as it left it."""

import subprocess
import sys

from hypothesis import given, settings
from hypothesis import strategies as st

from vscheck import Claim, Model, check, grid, observable

PROGRAM = """
import os, random, signal, sys, threading, warnings
import flint, hypothesis, mpmath, numpy, scipy.special, scipy.stats, sympy, threadpoolctl
from hypothesis import configuration

def state():
    return {
        "streams": [(each, each.errors, each.line_buffering) for each in (sys.stdout, sys.stderr)],
        "imports": (sys.path[:], sys.meta_path[:], sys.dont_write_bytecode, "bounds" in sys.modules),
        "hypothesis": vars(configuration)["__hypothesis_home_directory"],
        "its settings": repr(hypothesis.settings()),
        "random": (random.getstate(), repr(numpy.random.get_state())),
        "numbers": (flint.ctx.prec, mpmath.mp.prec, numpy.geterr()),
        "process": (os.getcwd(), dict(os.environ), signal.getsignal(signal.SIGINT), sys.getrecursionlimit()),
        "threads": sorted(each["num_threads"] for each in threadpoolctl.threadpool_info()),
        "files": sorted(os.listdir()),
    }

hypothesis.settings.register_profile("mine", max_examples=7)
hypothesis.settings.load_profile("mine")
configuration.set_hypothesis_home_dir("mine")
before = state()
import vscheck

def check():
    report = vscheck.check("mine.py", profile="quick", jobs=1)
    assert report and report.claims[0].trials.searched and vscheck.prove("exp(x) > 0")

check()
threads = [threading.Thread(target=check) for _ in range(3)]
[each.start() for each in threads], [each.join() for each in threads]
print("changed:", [name for name, value in state().items() if value != before[name]])
"""


def test_checking_leaves_no_trace(claims_file, tmp_path):
    claims_file("bound = 1", "bounds.py")
    claims_file("""
        import sys
        from bounds import bound
        sys.path.insert(0, "elsewhere")
        model = Model(lambda rng, n: {"y": rng.random() / n}, grid(n=[1, 50]))
        claim = Claim("c", holds=observable("y") <= bound, model=model)
    """)
    ran = subprocess.run([sys.executable, "-c", PROGRAM], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("changed: []\n", "")


@settings(max_examples=2, deadline=None, derandomize=True)
@given(st.integers(1, 5))
def test_a_hypothesis_test_can_check_a_claim(bound):
    model = Model(lambda rng, n: {"y": rng.random() / n}, grid(n=[1, 50]))
    assert check(Claim("c", holds=observable("y") <= bound, model=model), profile="quick")


def test_a_flint_that_negates_wrongly_is_refused():
    """As python-flint 0.8 does."""
    program = """
import flint
flint.arb = type("arb", (flint.arb,), {"neg": lambda self, exact=False: self})
from vscheck.cli import main
main()
"""
    ran = subprocess.run([sys.executable, "-c", program, "prove", "x > 0"], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (2, "")
    assert "python-flint" in ran.stderr
