"""Compare gradient checkers on the planted bugs and awkward correct gradients of the tests.

uv run --group bench python -m benchmarks.checkers
"""

import numpy as np
from scipy.optimize import check_grad

from linclass.gradcheck import check_gradient, finite_difference
from tests.gradient_corpus import bugs, correct

SEEDS = range(100, 120)  # the tests use others


def scipy_accepts(f, gradient, w, *args):
    def slopes(v):
        claimed = gradient(v.reshape(w.shape), *args)
        return claimed.ravel() if w.ndim == 2 else claimed

    return check_grad(lambda v: f(v.reshape(w.shape), *args), slopes, w.ravel()) < 1e-5


def pytorch_rule_accepts(f, gradient, w, *args):
    """The defaults of torch.autograd.gradcheck."""
    numeric = finite_difference(f, w, *args, h=1e-6)
    return np.allclose(gradient(w, *args), numeric, rtol=1e-3, atol=1e-5)


def relative_rule_accepts(f, gradient, w, *args):
    claimed, numeric = gradient(w, *args), finite_difference(f, w, *args, h=1e-5)
    return np.all(np.abs(claimed - numeric) <= 1e-7 * np.maximum(np.abs(claimed), np.abs(numeric)))


def accepts(checker, case):
    try:
        with np.errstate(all="ignore"):
            return bool(checker(*case))
    except ValueError:  # a wrong shape, which counts as caught
        return False


CHECKERS = {
    "`check_gradient`": check_gradient,
    "SciPy's `check_grad`, under 1e-5": scipy_accepts,
    "PyTorch's rule: h = 1e-6, atol 1e-5, rtol 1e-3": pytorch_rule_accepts,
    "Relative error under 1e-7, h = 1e-5": relative_rule_accepts,
}

if __name__ == "__main__":
    wrong = [case for seed in SEEDS for case, _ in bugs(seed).values()]
    right = [case for seed in SEEDS for case in correct(seed).values()]
    print(
        f"| Checker | Missed, of {len(wrong)} bugs | False alarms, of {len(right)} |\n|---|---|---|"
    )
    for name, checker in CHECKERS.items():
        missed = sum(accepts(checker, case) for case in wrong)
        print(f"| {name} | {missed} | {sum(not accepts(checker, case) for case in right)} |")
    unsure = sum(check_gradient(*case).verdict == "inconclusive" for case in right)
    print(f"\ncheck_gradient was inconclusive on {unsure} of the correct gradients.")
