"""Pickles of NumPy arrays and plain containers, read without calling anything that the file names.

Even NumPy's own constructors stay out of reach: `ndarray` and `dtype` can be told to treat bytes as pointers.
"""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np

from nyears.io.account import Account
from nyears.io.blocks import open_bytes


class _Refused(pickle.UnpicklingError):
    pass


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        if not re.fullmatch(r"[biufO]\d+", code):
            raise _Refused(f"an array of type {code!r}")
        self.dtype = np.dtype(object if code.startswith("O") else code)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Stands in for an array; `np.asarray` gives the real one."""

    def __init__(self, *_: object) -> None:
        self.values = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, kind, fortran, data = state[-4:]
        if kind.dtype == object:
            self.values = np.array(data).reshape(shape)
        else:
            self.values = _from_buffer(data, kind, shape, "F" if fortran else "C").values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.values, dtype)


def _from_buffer(data: bytes, kind: _Dtype, shape: tuple[int, ...], order: Any) -> _Array:
    array = _Array()
    array.values = np.frombuffer(data, kind.dtype).reshape(shape, order=order)
    return array


_STAND_INS = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": None,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": lambda kind, data: np.frombuffer(data, kind.dtype).item(),
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": lambda text, _: str.encode(text, "latin1"),  # how protocol 2 spells bytes
    "__builtin__.bytes": lambda: b"",
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        qualified = f"{module}.{name}".replace("numpy._core.", "numpy.core.")
        if qualified not in _STAND_INS:
            raise _Refused(repr(f"{module}.{name}"))
        stand_in: Any = _STAND_INS[qualified]
        return lambda *arguments: stand_in(
            *arguments
        )  # a fresh object, since a pickle may alter what it names


def load_pickle(path: Path, account: Account) -> Any:
    with open_bytes(path, account) as file:
        try:
            return _Unpickler(file).load()
        except _Refused as error:
            raise account.error(
                f"the pickle names {error}; only arrays of numbers and plain containers are read"
            ) from None
        except Exception:  # the pickle module documents no limit to what a damaged file may raise
            raise account.error("the pickle is damaged or cut short") from None
