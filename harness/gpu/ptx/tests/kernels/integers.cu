// Integer arithmetic, bit operations and conversions.
#include "functions.cuh"

typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef unsigned __int128 u128;

template <class T, class Unsigned> BOTH u64 operators(T a, T b, u64 c) {
  Unsigned x = a, y = b;
  int shift = c % (8 * sizeof(T));
  T divisor = b == 0 || b == T(-1) ? 3 : b;
  return digest(T(x + y), T(x - y), T(1u * x * y), T(-x), T(a / divisor), T(a % divisor), T(a / 7), T(a % 10), T(a & b),
                T(a | ~b), T(a ^ b), T(x << shift), T(a >> shift), a < b ? a : b, a > b ? a : b, a <= b, a >= T(c),
                a == T(c), i64(a), u64(x), a < 0 ? T(-x) : a);
}

SAME(eight_bits) { return digest(operators<i8, u8>(a, b, c), operators<u8, u8>(a, b, c)); }
SAME(sixteen_bits) { return digest(operators<short, u16>(a, b, c), operators<u16, u16>(a, b, c)); }
SAME(thirty_two_bits) { return digest(operators<int, u32>(a, b, c), operators<u32, u32>(a, b, c)); }
SAME(sixty_four_bits) { return digest(operators<i64, u64>(a, b, c), operators<u64, u64>(a, b, c)); }

SAME(carry_chains) {
  u128 x = u128(a) << 64 | b, y = u128(c) << 64 | a, z = x * y + (x - y) / (c | 1) + (x >> c % 128);
  return digest(u64(z), u64(z >> 64), x < y);
}

SAME(wide_products) {
  return digest(i64(int(a)) * int(b) + c, u64(u32(a)) * u32(b) + c, short(a) * short(b),
                EITHER(__mulhi(a, b), int(i64(int(a)) * int(b) >> 32)),
                EITHER(__umulhi(a, b), u32(u64(u32(a)) * u32(b) >> 32)),
                EITHER(__mul64hi(a, b), i64(__int128(i64(a)) * i64(b) >> 64)),
                EITHER(__umul64hi(a, b), u64(u128(a) * b >> 64)),
                EITHER(__mul24(a, b), int(i64(int(a << 8) >> 8) * (int(b << 8) >> 8))),
                EITHER(__umul24(a, b), u32((a & 0xffffff) * (b & 0xffffff))));
}

inline u64 reversed(u64 bits) {
  u64 result = 0;
  for (int bit = 0; bit < 64; ++bit) result |= (bits >> bit & 1) << (63 - bit);
  return result;
}

SAME(counting_bits) {
  u32 x = a;
  return digest(EITHER(__popc(x), __builtin_popcount(x)), EITHER(__popcll(a), __builtin_popcountll(a)),
                EITHER(__clz(x), x ? __builtin_clz(x) : 32), EITHER(__clzll(a), a ? __builtin_clzll(a) : 64),
                EITHER(__ffs(x), __builtin_ffs(x)), EITHER(__ffsll(a), __builtin_ffsll(a)),
                EITHER(__brev(x), u32(reversed(x) >> 32)), EITHER(__brevll(a), reversed(a)));
}

inline u32 permuted(u64 bytes, u32 selector) {
  u32 result = 0;
  for (int i = 0; i < 4; ++i) result |= u32(u8(bytes >> (selector >> 4 * i & 7) * 8)) << 8 * i;
  return result;
}

inline u32 nth_set(u32 mask, u32 base, int n) {
  for (u32 bit = base; bit < 32; ++bit)
    if (mask >> bit & 1 && --n == 0) return bit;
  return ~0u;
}

SAME(moving_bits) {
  u64 both = b << 32 | u32(a);
  u32 n = c, clamped = n < 32 ? n : 32;
  return digest(EITHER(__funnelshift_l(a, b, n), u32(both << n % 32 >> 32)),
                EITHER(__funnelshift_lc(a, b, n), u32(both << clamped >> 32)),
                EITHER(__funnelshift_r(a, b, n), u32(both >> n % 32)),
                EITHER(__funnelshift_rc(a, b, n), u32(both >> clamped)),
                EITHER(__byte_perm(a, b, n), permuted(both, n)),
                EITHER(__fns(a, b % 32, c % 4 + 1), nth_set(a, b % 32, c % 4 + 1)), a << 13 | a >> 51);
}

SAME(bit_fields) {
  struct {
    int low : 5;
    u32 middle : 11;
    i64 high : 37;
  } fields = {int(a), u32(b), i64(c)};
  fields.middle += fields.low;
  return digest(fields.low, u32(fields.middle), i64(fields.high), u32(a) >> 7 & 0x3ff, i64(a << 9) >> 40);
}

inline int dot4(int a, int b, u32 sum) {
  for (int at = 0; at < 32; at += 8) sum += i8(a >> at) * i8(b >> at);
  return sum;
}

SAME(sums_of_parts) {
  int x = a, y = b;
  return digest(EITHER(__sad(x, y, c), u32(llabs(i64(x) - y) + c)), EITHER(__dp4a(x, y, int(c)), dot4(x, y, c)),
                EITHER(__hadd(x, y), int((i64(x) + y) >> 1)));
}

// Applies `f` to each signed or unsigned part of two words.
template <class Part, class F> u32 by_parts(u32 a, u32 b, F f) {
  u32 result = 0, bits = 8 * sizeof(Part);
  for (u32 at = 0; at < 32; at += bits) result |= (f(Part(a >> at), Part(b >> at)) & ((1 << bits) - 1)) << at;
  return result;
}

#define PARTS(intrinsic, Part, expression) \
  EITHER(intrinsic(a, b), by_parts<Part>(a, b, [](int x, int y) { return expression; }))

SAME(packed_parts) {
  return digest(PARTS(__vadd2, u16, x + y), PARTS(__vmaxs2, short, x > y ? x : y), PARTS(__vminu2, u16, x < y ? x : y),
                PARTS(__vabsdiffu4, u8, abs(x - y)), PARTS(__vabsdiffs4, i8, abs(x - y)),
                EITHER(__vsadu4(u16(a), u16(b)), abs(u8(a) - u8(b)) + abs(u8(a >> 8) - u8(b >> 8))),
                EITHER(__vimax_s32_relu(a, b), int(fmax(fmax(int(a), int(b)), 0))));
}
