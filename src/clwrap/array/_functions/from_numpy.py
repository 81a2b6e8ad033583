"""NumPy's own types, constants and settings, which serve the arrays as they are."""

from typing import TYPE_CHECKING

import numpy as np

bool = np.bool_
bool_ = np.bool_
int8 = np.int8
int16 = np.int16
int32 = np.int32
int64 = np.int64
uint8 = np.uint8
uint16 = np.uint16
uint32 = np.uint32
uint64 = np.uint64
float16 = np.float16
float32 = np.float32
float64 = np.float64
complex64 = np.complex64
complex128 = np.complex128

intc, uintc = np.intc, np.uintc
intp, int_, uintp, uint = int64, int64, uint64, uint64
half, single, double, csingle, cdouble = float16, float32, float64, complex64, complex128

generic, number, integer, inexact = np.generic, np.number, np.integer, np.inexact
signedinteger, unsignedinteger = np.signedinteger, np.unsignedinteger
floating, complexfloating = np.floating, np.complexfloating
dtype, issubdtype, promote_types = np.dtype, np.issubdtype, np.promote_types

e, euler_gamma, inf, nan, newaxis, pi = np.e, np.euler_gamma, np.inf, np.nan, np.newaxis, np.pi

errstate, exceptions, ndindex = np.errstate, np.exceptions, np.ndindex
s_, index_exp = np.s_, np.index_exp
printoptions = np.printoptions
get_printoptions, set_printoptions = np.get_printoptions, np.set_printoptions

if not TYPE_CHECKING:  # a type checker finds the same names, but cannot run this
    __all__ = [name for name in globals() if name[0] != "_" and name not in ("TYPE_CHECKING", "np")]
