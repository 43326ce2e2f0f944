// Floating point: what IEEE 754 fixes must be the same, and libdevice's functions nearly so.
// nvcc: -fmad=false
#include <fenv.h>

#include "functions.cuh"

template <class F> BOTH u64 exact(F x, F y, F z) {
  return digest(x + y, x - z, y * z, x / y, F(sqrt(x)), F(fma(x, y, z)), -x, F(fabs(y)), F(copysign(x, y == y ? y : 1)),
                F(floor(x)), F(ceil(x)), F(trunc(x)), F(rint(x)), F(round(x)), F(fmod(x, y)), x < y, x <= y, x > y, x >= y,
                x == y, x != y, !(x < y), !(x >= z), x < y || x > y, x != x || y != y, bool(isinf(x)), bool(isfinite(y)));
}

SAME(singles) { return exact(as<float>(a), as<float>(b), as<float>(c)); }
SAME(doubles) { return exact(as<double>(a), as<double>(b), as<double>(c)); }

SAME(conversions) {
  float x = as<float>(a);
  double y = as<double>(b);
  return digest(double(x), float(y), float(int(c)), float(u32(c)), float(i64(c)), float(c), double(int(c)), double(u32(c)),
                double(i64(c)), double(c), float(short(c)), fabs(x) < 2e9f ? int(x) : 0, fabs(y) < 9e18 ? i64(y) : 0,
                x >= 0 && x < 4e9f ? u32(x) : 0, y >= 0 && y < 1.8e19 ? u64(y) : 0, fabs(y) < 2e9 ? lrint(y) : 0,
                EITHER(__saturatef(x), x > 0 ? fminf(x, 1) : 0.f));
}

// Through volatile, so that the host computes while the mode is in force.
template <class T, class F> T rounded(int mode, F compute) {
  fesetround(mode);
  volatile T result = compute();
  fesetround(FE_TONEAREST);
  return result;
}

#define IN(mode, type, device, host) EITHER(device, rounded<type>(mode, [&] { return host; }))
#define ROUNDING(r, mode)                                                                                      \
  SAME(singles_##r) {                                                                                          \
    volatile float x = as<float>(a), y = as<float>(b), z = as<float>(c);                                       \
    return digest(IN(mode, float, __fadd_##r(x, y), x + y), IN(mode, float, __fsub_##r(x, y), x - y),          \
                  IN(mode, float, __fmul_##r(x, y), x * y), IN(mode, float, __fdiv_##r(x, y), x / y),          \
                  IN(mode, float, __fmaf_##r(x, y, z), fmaf(x, y, z)), IN(mode, float, __frcp_##r(x), 1 / x),  \
                  IN(mode, float, __fsqrt_##r(x), sqrtf(x)), IN(mode, float, __fsub_##r(x, x), x - x));        \
  }                                                                                                            \
  SAME(doubles_##r) {                                                                                          \
    volatile double x = as<double>(a), y = as<double>(b), z = as<double>(c);                                   \
    return digest(IN(mode, double, __dadd_##r(x, y), x + y), IN(mode, double, __dsub_##r(x, y), x - y),        \
                  IN(mode, double, __dmul_##r(x, y), x * y), IN(mode, double, __ddiv_##r(x, y), x / y),        \
                  IN(mode, double, __fma_##r(x, y, z), fma(x, y, z)), IN(mode, double, __drcp_##r(x), 1 / x),  \
                  IN(mode, double, __dsqrt_##r(x), sqrt(x)), IN(mode, double, __dsub_##r(x, x), x - x));       \
  }                                                                                                            \
  SAME(conversions_##r) {                                                                                      \
    volatile double x = as<double>(a), small = fabs(x) < 2e9 ? x : 0;                                          \
    volatile i64 n = b, m = c >> 1;                                                                            \
    return digest(IN(mode, float, __double2float_##r(x), float(x)), IN(mode, float, __ll2float_##r(n), float(n)), \
                  IN(mode, float, __int2float_##r(n), float(int(n))), IN(mode, double, __ll2double_##r(n), double(n)), \
                  IN(mode, double, __ull2double_##r(m), double(m)), IN(mode, int, __double2int_##r(small), lrint(small))); \
  }

ROUNDING(rn, FE_TONEAREST)
ROUNDING(rz, FE_TOWARDZERO)
ROUNDING(rd, FE_DOWNWARD)
ROUNDING(ru, FE_UPWARD)

// From -10 to 10.
BOTH inline double moderate(u64 bits) { return (mix(bits, bits) >> 40) / 838860.8 - 10; }

#define MATHS(name, expression)                                               \
  NEARLY(name##_single, 4e-6) {                                               \
    float x = moderate(a), y = moderate(b);                                   \
    return as<u64>(double(expression + 0 * y));                               \
  }                                                                           \
  NEARLY(name##_double, 1e-14) {                                              \
    double x = moderate(a), y = moderate(b);                                  \
    return as<u64>(expression + 0 * y);                                       \
  }

MATHS(exp, exp(8 * x))
MATHS(log, log(x))
MATHS(pow, pow(fabs(x), y))
MATHS(sin, sin(x))
MATHS(huge_cos, cos(x * 1099511627776))
MATHS(atan2, atan2(x, y))
MATHS(asin, asin(x / 8))
MATHS(tanh, tanh(x))
MATHS(cbrt, cbrt(x))
MATHS(hypot, hypot(x, y))
MATHS(erf, erf(x))
MATHS(lgamma, lgamma(fabs(x)))
MATHS(rsqrt, EITHER(rsqrt(x), 1 / sqrt(x)))

NEARLY(fast_intrinsics, 1e-4) {
  float x = moderate(a), y = fabs(moderate(b)) + 1;
  return as<u64>(double(EITHER(__expf(x / 8) + __sinf(x) + __cosf(y) + __logf(y) + __fdividef(x, y),
                               expf(x / 8) + sinf(x) + cosf(y) + logf(y) + x / y)));
}
