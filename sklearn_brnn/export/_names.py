"""Which names a generated function may have."""

import keyword
import re
from typing import Any

_OWN_VARIABLES = r"[xyzij]|[hci]\d+"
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

_FORTRAN_WORDS = """allocatable allocate associate block call case character close common complex
contains continue cycle data deallocate dimension do double else elseif end enddo endif entry
equivalence exit external forall format function goto if implicit include inquire integer intent
interface intrinsic logical module namelist none only open optional parameter pointer precision
print private procedure program public read recursive result return rewind save select stop
subroutine target then type use where while write ieee_arithmetic ieee_quiet_nan ieee_value"""
# A call to a subroutine that is named like an intrinsic may reach the intrinsic.
_FORTRAN_INTRINSICS = """abs achar acos acosh adjustl adjustr aimag aint all allocated alog alog10
amax1 amin1 amod anint any asin asinh associated atan atan2 atanh bessel_j0 bessel_j1 bessel_jn
bessel_y0 bessel_y1 bessel_yn bge bgt bit_size ble blt btest ceiling char cmplx conjg cos cosh
count cpu_time cshift dabs date_and_time dble dcos dexp digits dim dlog dot_product dprod dsin
dsqrt dtanh eoshift epsilon erf erfc execute_command_line exp exponent findloc float floor fraction
gamma get_command huge hypot iabs iachar iall iand iany ibclr ibits ibset ichar ieor ifix index int
ior iparity ishft ishftc kind lbound leadz len len_trim lge lgt lle llt log log10 log_gamma matmul
max maxexponent maxloc maxval merge min minexponent minloc minval mod modulo move_alloc mvbits
nearest new_line nint norm2 not null pack parity popcnt poppar present product radix random_number
random_seed range rank real reduce repeat reshape rrspacing scale scan set_exponent shape sign sin
sinh size sngl spacing spread sqrt storage_size sum system_clock tan tanh tiny trailz transfer
transpose trim ubound unpack verify"""
_PYTHON_CALLS = "float int len list math max min range sum zip ValueError"
_MATLAB_CALLS = """NaN cos double erfc error exp if_less isnan log max min reshape sin size sqrt sum
tanh zeros"""

RESERVED = {
    "python": {*keyword.kwlist, *_PYTHON_CALLS.split()},
    "c": {*_C_WORDS.split(), *(name + end for name in _C_MATH.split() for end in ("", "f", "l"))},
    "fortran": {*_FORTRAN_WORDS.split(), *_FORTRAN_INTRINSICS.split()},
    "matlab": {*_MATLAB_WORDS.split(), *_MATLAB_CALLS.split()},
}


def check_name(name: Any, language: str, with_std: bool) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,62}", name):
        raise ValueError(
            "name must be at most 63 letters, digits or underscores, starting with a letter. "
            f"Got {name!r}."
        )
    word = name.lower() if language == "fortran" else name
    if word in RESERVED[language] or re.fullmatch(_OWN_VARIABLES + "|std" * with_std, word):
        raise ValueError(f"The name {name!r} is reserved in {language} or in the generated code.")
