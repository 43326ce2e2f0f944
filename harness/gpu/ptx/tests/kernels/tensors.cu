// The tensor instructions, with fragments placed as the PTX manual's tables say, and `cp.async`.
#include "program.cuh"

// A group of four warps and one more, each with matrices of its own.
const int WARPS = 5, SIDE = 32, AREA = SIDE * SIDE;

#ifdef __CUDACC__
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__device__ u32 bits(__half value) { return __half_as_ushort(value); }
__device__ u32 bits(__nv_bfloat16 value) { return __bfloat16_as_ushort(value); }
__device__ u32 bits(signed char value) { return (unsigned char)value; }
__device__ u32 bits(unsigned char value) { return value; }
// The tensor cores ignore these low bits.
__device__ u32 bits(float value) { return __float_as_uint(value) | 0x1fff * (value != 0); }

template <class T> __device__ u32 packed(const int *first, int stride) {
  u32 word = 0;
  for (int i = 0; i < 4 / sizeof(T); ++i) word |= bits(T(first[i * stride])) << 8 * sizeof(T) * i;
  return word;
}

// Odd lanes take a detour, so that a warp has to meet again.
template <class A, class B, class Sum, class Mma>
__device__ void multiply(const int *a, const int *b, int *c, int rows, Mma mma) {
  const int terms = 4 / sizeof(A), warp = threadIdx.x / 32, group = threadIdx.x % 32 / 4, member = threadIdx.x % 4;
  a += warp * AREA, b += warp * AREA, c += warp * AREA;
  u32 x[4], y[2];
  Sum sums[4];
  for (int i = 0; i < 4; ++i) x[i] = packed<A>(a + (group + i % 2 * 8) * SIDE + (member + i / 2 * 4) * terms, 1);
  for (int i = 0; i < 2; ++i) y[i] = packed<B>(b + (member + i * 4) * terms * SIDE + group, SIDE);
  int *own = c + group * SIDE + 2 * member;
  for (int i = 0; i < 4; ++i) sums[i] = own[i / 2 * 8 * SIDE + i % 2];
  if (member % 2)
    for (int i = 0; i < 40; ++i) __nanosleep(1);
  mma(x, y, sums);
  for (int i = 0; i < rows / 4; ++i) own[i / 2 * 8 * SIDE + i % 2] = sums[i];
}

#define FULL(opcode, k)                                                                                    \
  asm volatile("mma.sync.aligned." opcode " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
               : "+" k(s[0]), "+" k(s[1]), "+" k(s[2]), "+" k(s[3])                                        \
               : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]))
#define SHORT(opcode, k)                                                                       \
  asm volatile("mma.sync.aligned." opcode " {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};" \
               : "+" k(s[0]), "+" k(s[1]), "+" k(s[2]), "+" k(s[3])                            \
               : "r"(x[0]), "r"(x[1]), "r"(y[0]))
#define PRODUCT(name, A, B, Sum, rows, ...)                                      \
  KERNEL name(const int *a, const int *b, int *c) {                              \
    multiply<A, B, Sum>(a, b, c, rows, [](u32 *x, u32 *y, Sum *s) { __VA_ARGS__; }); \
  }

PRODUCT(f16_16, __half, __half, float, 16, FULL("m16n8k16.row.col.f32.f16.f16.f32", "f"))
PRODUCT(f16_8, __half, __half, float, 16, SHORT("m16n8k8.row.col.f32.f16.f16.f32", "f"))
PRODUCT(bf16_16, __nv_bfloat16, __nv_bfloat16, float, 16, FULL("m16n8k16.row.col.f32.bf16.bf16.f32", "f"))
PRODUCT(tf32_8, float, float, float, 16, FULL("m16n8k8.row.col.f32.tf32.tf32.f32", "f"))
PRODUCT(tf32_4, float, float, float, 16, SHORT("m16n8k4.row.col.f32.tf32.tf32.f32", "f"))
PRODUCT(s8_32, signed char, signed char, int, 16, FULL("m16n8k32.row.col.s32.s8.s8.s32", "r"))
PRODUCT(s8_u8_16, signed char, unsigned char, int, 16, SHORT("m16n8k16.row.col.satfinite.s32.s8.u8.s32", "r"))
PRODUCT(s8_one_tile, signed char, signed char, int, 8,
        asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+r"(s[0]), "+r"(s[1]) : "r"(x[0]), "r"(y[0])))
PRODUCT(f16_sums, __half, __half, __half, 16, {
  u32 top = bits(s[0]) | bits(s[1]) << 16, bottom = bits(s[2]) | bits(s[3]) << 16;
  asm volatile("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, {%0, %1};"
               : "+r"(top), "+r"(bottom) : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
  for (int i = 0; i < 4; ++i) s[i] = __ushort_as_half((i < 2 ? top : bottom) >> i % 2 * 16);
})
PRODUCT(f64_4, float, float, double, 8,
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+d"(s[0]), "+d"(s[1])
                     : "d"(double(__uint_as_float(x[0] & ~0x1fff))), "d"(double(__uint_as_float(y[0] & ~0x1fff)))))

// Row r of the four matrices holds 8r to 8r + 7, and lies at a scattered place.
KERNEL load_tiles(u32 *out) {
  __shared__ alignas(16) unsigned short rows[32][8];
  const u32 lane = threadIdx.x % 32;
  for (int i = 0; i < 8; ++i) rows[lane * 5 % 32][i] = 8 * lane + i;
  __syncthreads();
  u32 row = __cvta_generic_to_shared(rows[lane * 5 % 32]), r[8];
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(row));
  asm volatile("ldmatrix.sync.aligned.m8n8.x1.b16 {%0}, [%1];" : "=r"(r[4]) : "l"(lane < 8 ? rows[lane * 5 % 32] : nullptr));
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0, %1}, [%2];"
               : "=r"(r[5]), "=r"(r[6]) : "r"(lane < 16 ? row : 1));
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(r[7]) : "r"(r[2]));
  for (int i = 0; i < 8; ++i) out[8 * threadIdx.x + i] = r[i];
}

// Thread n copies from a source of n bytes, so it must read no further.
KERNEL copy_part(const unsigned char *const *sources, uint4 *out) {
  __shared__ uint4 staged[17];
  staged[threadIdx.x] = {~0u, ~0u, ~0u, ~0u};
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2; cp.async.wait_all;"
               :: "r"(u32(__cvta_generic_to_shared(staged + threadIdx.x))), "l"(sources[threadIdx.x]), "r"(threadIdx.x)
               : "memory");
  out[threadIdx.x] = staged[threadIdx.x];
}
#endif

#define CHECK_PRODUCT(kernel, rows, depth, least_b)                                                         \
  do {                                                                                                      \
    for (int i = 0; i < WARPS * AREA; ++i)                                                                  \
      a[i] = rand() % 15 - 7, b[i] = rand() % 15 + least_b, c[i] = start[i] = rand() % 99;                  \
    LAUNCH(kernel, line(1, 32 * WARPS), a, b, c);                                                           \
    for (int warp = 0; warp < WARPS; ++warp)                                                                \
      for (int at = 0; at < rows * 8; ++at) {                                                               \
        int row = warp * AREA + at / 8 * SIDE, column = at % 8, sum = start[row + column];                  \
        for (int k = 0; k < depth; ++k) sum += a[row + k] * b[warp * AREA + k * SIDE + column];             \
        CHECK(c[row + column] == sum, #kernel ": %d of warp %d is %d, not %d", at, warp, c[row + column], sum); \
      }                                                                                                     \
  } while (0)

static void run() {
  static int start[WARPS * AREA];
  int *a = allocate<int>(WARPS * AREA), *b = allocate<int>(WARPS * AREA), *c = allocate<int>(WARPS * AREA);
  CHECK_PRODUCT(f16_16, 16, 16, -7);
  CHECK_PRODUCT(f16_8, 16, 8, -7);
  CHECK_PRODUCT(f16_sums, 16, 16, -7);
  CHECK_PRODUCT(bf16_16, 16, 16, -7);
  CHECK_PRODUCT(tf32_8, 16, 8, -7);
  CHECK_PRODUCT(tf32_4, 16, 4, -7);
  CHECK_PRODUCT(s8_32, 16, 32, -7);
  CHECK_PRODUCT(s8_u8_16, 16, 16, 120);
  CHECK_PRODUCT(s8_one_tile, 8, 16, -7);
  CHECK_PRODUCT(f64_4, 8, 4, -7);

  u32 *tiles = allocate<u32>(8 * 64);
  LAUNCH(load_tiles, line(1, 64), tiles);
  const u32 matrices[] = {0, 1, 2, 3, 0, 0, 1, 2};
  for (u32 at = 0; at < 8 * 64; ++at) {
    u32 lane = at / 8 % 32, base = 64 * matrices[at % 8], row = lane / 4, column = lane % 4 * 2;
    u32 first = base + (at % 8 < 5 ? 8 * row + column : 8 * column + row), second = first + (at % 8 < 5 ? 1 : 8);
    CHECK(tiles[at] == (first | second << 16), "register %u of lane %u is %#x", at % 8, lane, tiles[at]);
  }

  unsigned char **sources = allocate<unsigned char *>(17), *copied = allocate<unsigned char>(17 * 16);
  for (int n = 1; n <= 16; ++n) {
    sources[n] = allocate<unsigned char>(n);
    for (int i = 0; i < n; ++i) sources[n][i] = n + i;
  }
  LAUNCH(copy_part, line(1, 17), sources, copied);
  for (int at = 0; at < 17 * 16; ++at) {
    int n = at / 16, i = at % 16;
    CHECK(copied[at] == (i < n ? n + i : 0), "byte %d of %d is %d", i, n, copied[at]);
  }
}
