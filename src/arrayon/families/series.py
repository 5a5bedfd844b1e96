"""Exponentials and logarithms in single precision, with no call to libm, so that loops vectorise."""

from typing import Any

import numpy as np

from arrayon.compiled import vector_kernel

ZERO, HALF, ONE, TWO = np.array([0, 0.5, 1, 2], np.float32)
_LOG2_E, _LOG_2 = np.array([np.log2(np.e), np.log(2)], np.float32)
_FLAT_BEYOND = np.float32(36)
"""`exp(-x)` stops falling here, which keeps slow subnormal numbers out of the matrix products."""
_EXP_SERIES = tuple(np.float32(1 / factorial) for factorial in (720, 120, 24, 6, 2, 1, 1))
_ATANH_SERIES = tuple(np.float32(1 / odd) for odd in (11, 9, 7, 5, 3, 1))


@vector_kernel
def _polynomial(terms: tuple[Any, ...], x: Any) -> Any:
    total = ZERO
    for term in terms:
        total = total * x + term
    return total


@vector_kernel
def decay(x: Any) -> Any:
    """`exp(-x)` for `x` of at least 0: a power of two, made from its bits, times a short series."""
    x = x if x < _FLAT_BEYOND else _FLAT_BEYOND
    halvings = np.int32(x * _LOG2_E + HALF)
    power = np.int32((127 - halvings) << 23).view(np.float32)
    return power * _polynomial(_EXP_SERIES, np.float32(halvings) * _LOG_2 - x)


@vector_kernel
def log1p(x: Any) -> Any:
    """`log(1 + x)` for `x` from 0 to 1."""
    ratio = x / (TWO + x)
    return TWO * ratio * _polynomial(_ATANH_SERIES, ratio * ratio)


@vector_kernel
def wide_log1p(x: Any) -> Any:
    """`log(1 + x)` for any `x` of at least 0: the exponent's bits, and a series for the rest."""
    bits = np.float32(ONE + x).view(np.int32)
    excess = np.int32((bits & 0x7FFFFF) | 0x3F800000).view(np.float32) - ONE
    return np.float32(np.int32(bits >> 23) - 127) * _LOG_2 + log1p(x if x < ONE else excess)
