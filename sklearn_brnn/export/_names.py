"""Which names a generated function may have."""

import keyword
import re
from typing import Any

_OWN_VARIABLES = r"[xyzij]|[hwbc]\d+"
_C_MATH = """acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh drem erf erfc exp
exp2 exp10 expm1 fabs fdim finite floor fma fmax fmin fmod frexp gamma hypot ilogb isinf isnan j0
j1 jn ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan nearbyint
nextafter nexttoward pow remainder remquo rint round scalb scalbln scalbn significand sin sinh
sqrt tan tanh tgamma trunc y0 y1 yn"""
_C_WORDS = """alignas alignof asm auto bool break case char const constexpr continue default do
double else enum extern false float for goto if inline int long nullptr register restrict return
short signed sizeof static static_assert struct switch thread_local true typedef typeof union
unsigned void volatile while main abs exit free malloc printf linux unix double_t float_t
fpclassify isfinite isnormal signbit signgam isgreater isless isunordered math_errhandling
HUGE_VAL INFINITY NAN M_E M_PI"""
_MATLAB_WORDS = """break case catch classdef continue do else elseif end end_try_catch
end_unwind_protect endfor endfunction endif endswitch endwhile for function global if otherwise
parfor persistent return spmd switch try until unwind_protect while"""

RESERVED = {
    "python": {*keyword.kwlist, "math", "float", "len", "max", "min", "sum", "zip", "ValueError"},
    "c": {*_C_WORDS.split(), *(name + end for name in _C_MATH.split() for end in ("", "f", "l"))},
    "fortran": {"dot_product", "exp", "log", "merge", "tanh"},
    "matlab": {*_MATLAB_WORDS.split(), "double", "error", "exp", "log", "size", "tanh"},
}


def check_name(name: Any, language: str) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,62}", name):
        raise ValueError(
            "name must be at most 63 letters, digits or underscores, starting with a letter. "
            f"Got {name!r}."
        )
    word = name.lower() if language == "fortran" else name
    if word in RESERVED[language] or re.fullmatch(_OWN_VARIABLES, word):
        raise ValueError(f"The name {name!r} is reserved in {language} or in the generated code.")
