// Compares a function on the host and on the device, over edge cases and random inputs.
#pragma once

#include "program.cuh"

template <class To, class From> BOTH inline To as(From from) {
  To to = To();
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

BOTH inline u64 mix(u64 all, u64 value) { return (all ^ all >> 29) * 0x9e3779b97f4a7c15 + value; }

// One number that depends on every bit of the values. All NaNs are the same.
BOTH inline u64 digest() { return 1; }
template <class T, class... Rest> BOTH inline u64 digest(T value, Rest... rest) {
  return mix(digest(rest...), value != value ? 7 : as<u64>(value));
}

inline u64 random_bits() {
  static u64 state;
  u64 x = state += 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  return x ^ x >> 27;
}

// Small, extreme and arbitrary values, as integers and as both kinds of float.
inline u64 awkward_bits() {
  const double special[] = {0, 0.5, 1, 1.5, 2.5, 255, 65535.5, 0x1p31, 0x1p32, 0x1p63, 0x1p64, 0x1p-126, 0x1p-149,
                            0x1p-1022, 0x1p-1074, 0x1.fffffep127, 0x1.fffffffffffffp1023, INFINITY, NAN};
  u64 bits = random_bits(), choice = random_bits();
  double value = (choice & 16 ? -1 : 1) * (choice & 32 ? special[bits % 19] : (bits >> 11) * 0x1p-48);
  switch (choice % 8) {
    case 0: return bits % 70 - 3;
    case 1: return (1ull << bits % 64) - (bits >> 8) % 2;
    case 2: return bits >> (choice >> 8) % 64;
    case 3: case 4: return as<u64>(value);
    case 5: case 6: return as<u32>(float(value));
    default: return bits;
  }
}

struct Function {
  const char *name;
  u64 (*host)(u64, u64, u64);
  void (*device)(Shape, int, const u64 *, u64 *);
  // If not zero, results are doubles that may differ by this much, relatively.
  double tolerance;
};

static Function functions[100];
static int function_count;

#ifdef __CUDACC__
#define APPLY(name)                                                    \
  KERNEL name(int count, const u64 *in, u64 *out) {                    \
    int i = blockIdx.x * blockDim.x + threadIdx.x;                     \
    if (i < count) out[i] = name##_of(in[3 * i], in[3 * i + 1], in[3 * i + 2]); \
  }
#else
#define APPLY(name)
#endif

#define NEARLY(name, tolerance)                                                                       \
  BOTH u64 name##_of(u64 a, u64 b, u64 c);                                                            \
  APPLY(name)                                                                                         \
  static void name##_launch(Shape shape, int n, const u64 *in, u64 *out) { LAUNCH(name, shape, n, in, out); } \
  static Function name##_entry = functions[function_count++] = {#name, name##_of, name##_launch, tolerance};  \
  BOTH u64 name##_of(u64 a, u64 b, u64 c)

#define SAME(name) NEARLY(name, 0)

// For an intrinsic, and what it should equal.
#ifdef __CUDA_ARCH__
#define EITHER(device, host) (device)
#else
#define EITHER(device, host) (host)
#endif

static void run() {
  // The last block is partial, and so are its last group of warps and its last warp.
  const int count = 2000, threads = 200;
  u64 *in = allocate<u64>(3 * count), *out = allocate<u64>(count);
  for (int i = 0; i < 3 * count; ++i) in[i] = awkward_bits();
  for (int f = 0; f < function_count; ++f) {
    const Function &function = functions[f];
    function.device(line(count / threads, threads), count - 9, in, out);
    for (int i = 0, before = failures; i < count - 9 && failures < before + 2; ++i) {
      const u64 *x = in + 3 * i, expected = function.host(x[0], x[1], x[2]);
      double want = as<double>(expected), got = as<double>(out[i]);
      bool near = fabs(got - want) <= function.tolerance * fmax(fabs(want), 1) || (want != want && got != got);
      CHECK(out[i] == expected || (function.tolerance && near), "%s(%#llx, %#llx, %#llx) is %#llx (%g), not %#llx (%g)",
            function.name, x[0], x[1], x[2], out[i], got, expected, want);
    }
  }
}
