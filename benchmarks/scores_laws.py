"""How often `fit` finds the thirty laws of `fitting_laws` at 0.1 % noise, and how often one in vain.

The search was tuned on seeds below 1,000. The manual's figures are from the default seeds.
"""

import argparse

import numpy as np
import sympy
from fitting_laws import LAWS, loop, pressure
from fitting_traces import SENSORS, case

import fitting
from cycles import Trace

NOISE, COUNT = 1e-3, 150
LISTED = ["textbook", "textbook", "compressor", "agent"]


def is_true_form(leg, law):
    """Whether the equation has the law's side and terms, whatever their factors."""
    if leg.process != "empirical":
        return False
    side, total = (sympy.sympify(str(each)) for each in leg.own_law.sides)
    if law.side == "log(P)":
        side, total = sympy.log(side), sympy.expand_log(sympy.log(total), force=True)
    terms = sympy.Add.make_args(sympy.expand_mul(total, deep=False))
    found = {each.as_independent(*sympy.symbols("P V T"), as_Add=False)[1] for each in terms}
    return side == sympy.sympify(law.side) and found == set(sympy.sympify(law.terms))


def miss(V, P, law):
    """The rms distance in ln P from the true curve."""
    return float(np.sqrt(np.mean(np.log(P / pressure(law)(V)) ** 2)))


def trial(law, seed):
    legs = fitting.fit(Trace(*loop(law, seed, NOISE, COUNT)), gas="monatomic").legs
    inner = np.arange(5, COUNT - 5)
    own = [leg for leg in legs if np.isin(inner, leg.rows).any()]
    leg, is_one = own[0], len(own) == 1
    is_close = is_one and leg.equation is not None and miss(*leg.drawn(), law) < NOISE
    return (is_one, is_close, is_one and is_true_form(leg, law)), own


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=1_000_000)
    parser.add_argument("--seeds", type=int, default=10, help="traces of each law")
    parser.add_argument("--listed", type=int, default=60, help="loops of listed processes, for each sensor")
    parser.add_argument("--show", action="store_true", help="list the traces that came out wrong")
    options = parser.parse_args()
    scores = []
    for number, law in enumerate(LAWS):
        for seed in range(options.first, options.first + options.seeds):
            score, legs = trial(law, 100 * seed + number)
            scores.append(score)
            if options.show and not all(score):
                print(" ", law.side, law.terms, score, [x.own_law.sides if x.own_law else x for x in legs])
    one, close, true = np.mean(scores, axis=0)
    print(f"{len(scores)} traces: one leg {one:.1%}, within the noise {close:.1%}, true form {true:.1%}")
    for number, sensor in enumerate(SENSORS):
        first = options.first + 10_000 * number
        cases = (
            case(seed, LISTED[seed % len(LISTED)], sensor) for seed in range(first, first + options.listed)
        )
        fits = (fitting.validate(Trace(**each.columns), **each.settings).fit for each in cases)
        wrong = [first + i for i, x in enumerate(fits) if any(leg.process == "empirical" for leg in x.legs)]
        print(f"{sensor}: {len(wrong)} of {options.listed} listed loops have an empirical leg {wrong}")
