"""A problem as a user gives it: parameters to draw from, or a file of examples."""

import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from sympy import Integer, Rational

from vscheck import InputError, Point
from vscheck.numerics.gram import MAX_DIMENSION, Array

from ..model.data import Dataset, Signs, from_arrays, require_memory
from ..model.settings import Setting

LARGEST_ENTRY = 1e40


def require_valid(point: Point) -> None:
    """Refuse parameters that describe no mixture. They need not meet Assumption 2."""
    n, n_minus, d, delta = (point[name] for name in ("n", "n_minus", "d", "delta"))
    if n < 2:
        raise InputError(f"n must be at least 2, not {n}")
    if not 1 <= n_minus < n:
        raise InputError(f"the minority must have from 1 to n − 1 = {n - 1} examples, not {n_minus}")
    if not 0 < delta < 1:
        raise InputError(f"delta must lie strictly between 0 and 1, not {delta}")
    if not 2 <= d <= 10**24:
        raise InputError(f"d must be from 2 to {MAX_DIMENSION:g}, not {float(d):g}")
    if not 0 <= point.get("R_plus", 0) <= 1e100:
        raise InputError(
            f"R₊ (r-plus) is a sum of squared norms, from 0 to 1e100, and not {point['R_plus'].evalf(4)}"
        )
    if abs(point.get("R_minus", 0)) > point.get("R_plus", 0):
        raise InputError(
            f"|R₋| (r-minus, {float(point['R_minus']):g}) cannot exceed R₊ ({float(point['R_plus']):g})"
        )
    require_memory(int(n))


def read_dataset(path: Path) -> tuple[Dataset, Setting]:
    """The examples of a `.npz` file, and the parameters that they determine."""
    try:
        return _dataset(_arrays(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _arrays(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if missing := [name for name in ("X", "y", "a") if name not in archive]:
                raise InputError(
                    f"the array {missing[0]} is missing; the file has {', '.join(archive) or 'none'}"
                )
            return {
                name: np.asarray(archive[name]) for name in ("X", "y", "a", "mu_c", "mu_s") if name in archive
            }
    except InputError:
        raise
    except OSError as error:
        raise InputError(error.strerror or str(error)) from None
    except MemoryError:
        raise InputError("an array is too large for memory") from None
    except (ValueError, EOFError, NotImplementedError, TokenError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"not a readable .npz file of numeric arrays (pickles are never loaded): {error}"
        ) from None


def _dataset(arrays: dict[str, Any]) -> tuple[Dataset, Setting]:
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise InputError(f"{name} must hold finite real numbers, with no NaN or infinity")
        largest = max(float(array.max()), -float(array.min())) if array.size else 0
        if name == "X" and 0 < largest < 1 / LARGEST_ENTRY:
            raise InputError(f"X has no entry beyond {1 / LARGEST_ENTRY:g}, so its products would underflow")
        if largest > LARGEST_ENTRY:
            raise InputError(f"{name} has entries beyond {LARGEST_ENTRY:g}, whose products would overflow")
    x = np.asarray(arrays["X"], dtype=float)
    if x.ndim != 2 or min(x.shape) < 2:
        raise InputError(f"X must be an n×d matrix with n, d ≥ 2, and its shape is {x.shape}")
    y, a = (_signs(name, arrays[name], len(x)) for name in "ya")
    mu_c, mu_s = (None if name not in arrays else _vector(name, arrays[name]) for name in ("mu_c", "mu_s"))
    point = {"n": Integer(len(x)), "n_minus": Integer(int(np.sum(y != a))), "d": Integer(x.shape[1])}
    if point["n_minus"] == 0:
        raise InputError("the minority group is empty: it needs examples with y ≠ a")
    if point["n_minus"] == len(x):
        raise InputError("the majority group is empty: it needs examples with y = a")
    if mu_c is None and mu_s is None:
        return from_arrays(x, y, a), point
    if mu_c is None or mu_s is None:
        raise InputError("give both mu_c and mu_s, or neither")
    if len(mu_c) + len(mu_s) != x.shape[1]:
        raise InputError(f"mu_c and mu_s have {len(mu_c)} + {len(mu_s)} entries; X has {x.shape[1]} columns")
    core, spurious = Rational(float(mu_c @ mu_c)), Rational(float(mu_s @ mu_s))
    return from_arrays(x, y, a, mu_c, mu_s), point | {"R_plus": core + spurious, "R_minus": core - spurious}


def _vector(name: str, array: Any) -> Array:
    if sum(length > 1 for length in array.shape) > 1:
        raise InputError(f"{name} must be a vector, and its shape is {array.shape}")
    return np.ravel(array).astype(float)


def _signs(name: str, array: Any, count: int) -> Signs:
    values = _vector(name, array)
    if len(values) != count:
        raise InputError(f"{name} has {len(values)} entries, and X has {count} rows")
    codes = set(values.tolist())
    if not (codes <= {-1, 1} or codes <= {0, 1}):
        some = ", ".join(f"{code:g}" for code in sorted(codes)[:5])
        raise InputError(f"{name} must be coded ±1 or 0/1, and it has {some}")
    return np.where(values > 0, 1, -1)
