"""Log-likelihoods of cells given their latent values, in single precision and with no call to libm.

`latent` has a row a channel and a column a cell, and is overwritten by the gradient. `targets` is NaN
where a cell is unobserved. Sums are kept in double precision.
"""

from typing import Any

import numpy as np

from arrayon.arrays import Floats
from arrayon.compiled import vector_kernel

BINARY, CATEGORICAL, COUNT, REAL, HURDLE = range(5)

_ZERO, _HALF, _ONE, _TWO = np.array([0, 0.5, 1, 2], np.float32)
_LOG2_E, _LOG_2 = np.array([np.log2(np.e), np.log(2)], np.float32)
_FLAT_BEYOND = np.float32(36)
"""`exp(-x)` stops falling here, which keeps slow subnormal numbers out of the matrix products."""
_EXP_SERIES = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))
_ATANH_SERIES = tuple(np.float32(1 / odd) for odd in (11, 9, 7, 5, 3, 1))


@vector_kernel
def _polynomial(terms: tuple[Any, ...], x: Any) -> Any:
    total = _ZERO
    for term in terms:
        total = total * x + term
    return total


@vector_kernel
def decay(x: Any) -> Any:
    """`exp(-x)` for `x` of at least 0: a power of two, made from its bits, times a short series."""
    x = x if x < _FLAT_BEYOND else _FLAT_BEYOND
    halvings = np.int32(x * _LOG2_E + _HALF)
    power = np.int32((127 - halvings) << 23).view(np.float32)
    return power * _polynomial(_EXP_SERIES, np.float32(halvings) * _LOG_2 - x)


@vector_kernel
def _log1p(x: Any) -> Any:
    """`log(1 + x)` for `x` from 0 to 1."""
    ratio = x / (_TWO + x)
    return _TWO * ratio * _polynomial(_ATANH_SERIES, ratio * ratio)


@vector_kernel
def _binary(latent: Floats, targets: Floats, summed: bool) -> float:
    total = 0.0
    for cell in range(len(latent)):
        seen = targets[cell] == targets[cell]
        sign = _TWO * targets[cell] - _ONE
        margin = sign * latent[cell]
        small = decay(abs(margin))
        miss = (small if margin > 0 else _ONE) / (_ONE + small)
        latent[cell] = sign * miss if seen else _ZERO
        if summed:
            total += (_ZERO if margin > 0 else margin) - _log1p(small) if seen else _ZERO
    return total


@vector_kernel
def _count(latent: Floats, targets: Floats, dispersion: float, unit: float) -> tuple[float, float]:
    size, log_size = np.float32(1 / dispersion), np.float32(-np.log(dispersion * unit))
    total, slope = 0.0, 0.0
    for cell in range(len(latent)):
        count, odds = targets[cell], latent[cell] - log_size
        seen = count == count
        small = decay(abs(odds))
        shared = _log1p(small)
        for_count = count * (shared + (_ZERO if odds > 0 else -odds))
        for_size = size * (shared + (odds if odds > 0 else _ZERO))
        gradient = (count * small - size if odds > 0 else count - size * small) / (_ONE + small)
        latent[cell] = gradient if seen else _ZERO
        total -= for_count + for_size if seen else _ZERO
        slope += gradient + for_size if seen else _ZERO
    return total, slope


@vector_kernel
def _real(latent: Floats, targets: Floats, deviation: float) -> tuple[float, float]:
    precision = np.float32(deviation**-2)
    squares = 0.0
    for cell in range(len(latent)):
        gap = targets[cell] - latent[cell] if targets[cell] == targets[cell] else _ZERO
        latent[cell] = gap * precision
        squares += gap * gap
    return -squares / deviation**2 / 2, squares / deviation**2


@vector_kernel
def _categorical(latent: Floats, targets: Floats, summed: bool) -> float:
    total = 0.0
    for cell in range(len(targets)):
        if targets[cell] != targets[cell]:
            for channel in range(len(latent)):
                latent[channel, cell] = 0
            continue
        chosen, top, mass = int(targets[cell]), latent[0, cell], _ZERO
        for channel in range(len(latent)):
            top = max(top, latent[channel, cell])
        lead = latent[chosen, cell] - top
        for channel in range(len(latent)):
            latent[channel, cell] = decay(top - latent[channel, cell])
            mass += latent[channel, cell]
        for channel in range(len(latent)):
            latent[channel, cell] /= -mass
        latent[chosen, cell] += _ONE
        if summed:
            total += lead - np.log(mass)
    return total


@vector_kernel
def score(
    family: int, latent: Floats, targets: Floats, noise: float, unit: float, summed: bool
) -> tuple[float, float]:
    """The terms of the log-likelihood that depend on `latent`, and their slope in `log(noise)`.

    A latent value of 0 is a mean count of `unit`. Without `summed`, the first number may be wrong.
    """
    if family == COUNT:
        return _count(latent[0], targets[0], noise, unit)
    if family == REAL:
        return _real(latent[0], targets[0], noise)
    if family == CATEGORICAL:
        return _categorical(latent, targets[0], summed), 0.0
    total, slope = _real(latent[1], targets[1], noise) if family == HURDLE else (0.0, 0.0)
    return total + _binary(latent[0], targets[0], summed), slope
