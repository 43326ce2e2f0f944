// Loads and stores of every size, at scattered addresses, by few or many of a warp's lanes.
#include "program.cuh"

const u32 THREADS = 160, SLOTS = 251;

template <class T, int N> struct alignas(N * sizeof(T)) Packet {
  T parts[N];
};

#define EACH_PACKET(apply)                                                                   \
  apply(bytes, unsigned char, 1) apply(halves, unsigned short, 1) apply(words, u32, 1)       \
  apply(pairs, u32, 2) apply(quads, u32, 4) apply(longs, u64, 1) apply(long_pairs, u64, 2)

// Each warp has another set of running lanes.
BOTH inline bool runs(u32 thread, u32 mask) { return mask >> (thread + thread / 32 * 5) % 32 & 1; }

#ifdef __CUDACC__
// An idle thread's source leads nowhere, and its own value must survive the others' load.
#define DEFINE(name, T, N)                                                                       \
  KERNEL name(Packet<T, N> *table, Packet<T, N> *out, const i64 *sources, u32 mask) {            \
    Packet<T, N> *source = table + sources[threadIdx.x], value = out[threadIdx.x * 3 % THREADS]; \
    if (runs(threadIdx.x, mask)) value = *source;                                                \
    out[threadIdx.x * 3 % THREADS] = value;                                                      \
  }
EACH_PACKET(DEFINE)
#endif

template <class P, class Launch> void check(const char *name, Launch launch_with) {
  P *table = allocate<P>(SLOTS), *out = allocate<P>(THREADS), untouched;
  i64 *sources = allocate<i64>(THREADS);
  for (size_t at = 0; at < SLOTS * sizeof(P); ++at) ((unsigned char *)table)[at] = at * 2654435761u >> 13;
  memset(&untouched, 0xa5, sizeof(P));
  const u32 masks[] = {~0u, ~1u, 0x5a5a5a5a, 0x0000ffff, 0x80000101, 0}, strides[] = {0, 1, 37};
  for (u32 mask : masks)
    for (u32 stride : strides) {
      for (u32 i = 0; i < THREADS; ++i) {
        sources[i] = runs(i, mask) ? i * stride % SLOTS : 1ll << 40;
        out[i] = untouched;
      }
      launch_with(table, out, sources, mask);
      for (u32 i = 0; i < THREADS; ++i) {
        const P *wanted = runs(i, mask) ? table + sources[i] : &untouched;
        CHECK(!memcmp(out + i * 3 % THREADS, wanted, sizeof(P)), "%s: thread %u, mask %x, stride %u", name, i,
              mask, stride);
      }
    }
}

#define RUN(name, T, N) \
  check<Packet<T, N>>(#name, [](auto... arguments) { LAUNCH(name, line(1, THREADS), arguments...); });

static void run() { EACH_PACKET(RUN) }
