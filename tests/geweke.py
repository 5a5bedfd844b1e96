"""The joint-distribution test (Geweke 2004) that every sampler must pass.

Draw a state from the prior. Then take turns: simulate data from the state, and step the sampler on that
data. A correct sampler leaves the state distributed as the prior. Many short runs are independent, so
the mean drift from start to later steps has an exact standard error, however slowly the sampler mixes.
"""

import numpy as np

THRESHOLD = 4.0
"""Standard errors. A correct sampler passes it on all of 20 summaries for 999 seeds in 1,000."""


def drifts(draw_prior, step, summarise, *, runs, steps, seed=0):
    """Each summary's drift in standard errors.

    `draw_prior(rng)` gives a state; `step(state, rng)` simulates data and returns the sampler's next state;
    `summarise(state)` gives a dict of numbers.
    """
    rng = np.random.default_rng(seed)
    moved = []
    for _ in range(runs):
        state = draw_prior(rng)
        path = [summarise(state)]
        for _ in range(steps):
            state = step(state, rng)
            path.append(summarise(state))
        values = np.array([list(summary.values()) for summary in path], float)
        moved.append(values[1 + steps // 2 :].mean(axis=0) - values[0])
    error = np.std(moved, axis=0, ddof=1) / np.sqrt(runs)
    still = [name for name, spread in zip(path[0], error, strict=True) if not spread > 1e-12]
    assert not still, f"These summaries never moved, so they test nothing: {still}"
    return dict(zip(path[0], np.mean(moved, axis=0) / error, strict=True))


def assert_keeps_prior(*arguments, **options):
    drifted = {name: z for name, z in drifts(*arguments, **options).items() if not abs(z) < THRESHOLD}
    assert not drifted, f"Drift from the prior, in standard errors: {drifted}"


def assert_drifts(*arguments, **options):
    """For a sampler that was broken on purpose."""
    found = drifts(*arguments, **options)
    assert max(map(abs, found.values())) > THRESHOLD, f"The test missed the fault: {found}"
