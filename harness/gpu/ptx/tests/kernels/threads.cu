// Threads that work together: barriers, warp primitives, atomics, locks and grid synchronisation.
#include "program.cuh"

struct Totals {
  u64 wide;
  double precise;
  float single;
  int lowest, highest;
  u32 count, bits, ring, swapped, lock, guarded;
  unsigned short narrow;
};

struct alignas(16) Quad {
  int x, y, z, w;
};

struct Table {
  char pad;
  double values[9];
};

#ifdef __CUDACC__
#include <cooperative_groups.h>

#define RANK (blockIdx.x * blockDim.x + threadIdx.x)
const u32 ALL = ~0u;

KERNEL indices(u32 *out) {
  u32 block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x, lane;
  u32 thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] += 1 + lane;
}

KERNEL reverse(const Quad *in, Quad *out) {
  extern __shared__ Quad dynamic[];
  __shared__ char fixed[3];
  if (threadIdx.x < 3) fixed[threadIdx.x] = threadIdx.x;
  dynamic[threadIdx.x] = in[RANK];
  __syncthreads();
  Quad quad = dynamic[blockDim.x - 1 - threadIdx.x];
  quad.w += fixed[threadIdx.x % 3];
  out[RANK] = quad;
}

KERNEL indexed_parameter(Table table, double *out) { out[RANK] = table.values[RANK % 9]; }

KERNEL block_votes(int *out) {
  int t = threadIdx.x;
  int count = __syncthreads_count(t % 3 == 0), all = __syncthreads_and(t < 299), any = __syncthreads_or(t == 299);
  out[RANK] = 4 * count + 2 * !!all + !!any;
}

// The first warp hands numbers to the second, with the other warps gone.
KERNEL named_barriers(int *out) {
  __shared__ int slot[32];
  int lane = threadIdx.x % 32, sum = 0;
  if (threadIdx.x >= 64) return;
  for (int round = 1; round <= 5; ++round) {
    if (threadIdx.x < 32) {
      slot[lane] = round * lane;
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      sum += slot[lane];
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
  out[threadIdx.x] = sum;
}

KERNEL warp_primitives(u32 *out) {
  u32 t = threadIdx.x, *own = out + 10 * t;
  own[0] = __shfl_sync(ALL, t, 3, 8);
  own[1] = __shfl_up_sync(ALL, t, 2, 16);
  own[2] = __shfl_down_sync(ALL, double(t), 5);
  own[3] = __shfl_xor_sync(ALL, t, 6);
  own[4] = __ballot_sync(ALL, t % 4 == 0);
  own[5] = 4 * __all_sync(ALL, t < 40) + 2 * __any_sync(ALL, t == 70) + __uni_sync(ALL, t < 40);
  own[6] = __match_any_sync(ALL, t % 2);
  // The two sides meet although they are at different instructions.
  if (t % 2) own[7] = __shfl_xor_sync(ALL, 100 + t, 1);
  else own[8] = __shfl_xor_sync(ALL, 200 + t, 1);
  u32 half = t & 16 ? 0xffff0000 : 0xffff;
  own[9] = __ballot_sync(half, t % 16 == 1);
}

// Every lane reads every other, by a route that differs from warp to warp. The last warp is short.
KERNEL rotations(u32 *out) {
  u32 t = threadIdx.x, size = min(32, blockDim.x - t / 32 * 32), members = ALL >> (32 - size);
  for (u32 turn = 0; turn < 32; ++turn) out[32 * t + turn] = __shfl_sync(members, t, (t + turn) % size);
}

// Relies on the warp being whole again after a ragged loop, as code from before Volta does.
KERNEL reconverged(u32 *out) {
  u32 sum = 0;
  for (u32 i = 0; i < threadIdx.x % 7; ++i) {
    if (out[200 + i] != 0) continue;
    sum += i;
  }
  out[threadIdx.x] = __activemask() + (sum > 100);
}

KERNEL atomics(Totals *totals, u32 *tickets, u32 *histogram) {
  __shared__ u32 bins[8];
  int t = RANK;
  if (threadIdx.x < 8) bins[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(&bins[t / 3 % 8], 1);
  atomicAdd(&totals->wide, 1ull << 33), atomicAdd(&totals->precise, 0.25), atomicAdd(&totals->single, 0.5f);
  atomicMin(&totals->lowest, 5 - t), atomicMax(&totals->highest, t - 5);
  atomicOr(&totals->bits, 1 << t % 20), atomicInc(&totals->ring, 6);
  tickets[atomicAdd(&totals->count, 1)] += 1;
  for (u32 seen = 0, old; (old = atomicCAS(&totals->swapped, seen, seen + 2)) != seen;) seen = old;
  for (unsigned short seen = 0, old; (old = atomicCAS(&totals->narrow, seen, (unsigned short)(seen + 1))) != seen;) seen = old;
  __syncthreads();
  if (threadIdx.x < 8) atomicAdd(&histogram[threadIdx.x], bins[threadIdx.x]);
}

KERNEL spin_lock(Totals *totals) {
  while (atomicCAS(&totals->lock, 0, 1) != 0) {}
  __threadfence();
  *(volatile u32 *)&totals->guarded += 1;
  __threadfence();
  atomicExch(&totals->lock, 0);
}

// Each thread waits for the next one, so the last must go first.
KERNEL relay(volatile u32 *turn) {
  while (*turn != blockDim.x - 1 - threadIdx.x) {}
  *turn = blockDim.x - threadIdx.x;
}

KERNEL rotate(u32 *ring) {
  auto grid = cooperative_groups::this_grid();
  for (int step = 0; step < 3; ++step) {
    u32 next = ring[(RANK + blockDim.x) % grid.size()];
    grid.sync();
    ring[RANK] = next;
    grid.sync();
  }
}

KERNEL heap(int *out) {
  int *memory = new int[threadIdx.x + 1];
  for (int i = 0; i <= threadIdx.x; ++i) ((volatile int *)memory)[i] = i;
  out[threadIdx.x] = memory[threadIdx.x / 2];
  delete[] memory;
}
#endif

#define EACH(count, actual, expected) \
  for (u32 i = 0; i < (count); ++i) CHECK((actual) == (expected), #actual " is %g at %u", double(actual), i)

static void blocks() {
  u32 *cells = allocate<u32>(24 * 315);
  LAUNCH(indices, Shape{{2, 3, 4}, {9, 7, 5}}, cells);
  EACH(24 * 315, cells[i], 1 + i % 315 % 32);

  Quad *in = allocate<Quad>(3072), *out = allocate<Quad>(3072);
  for (int i = 0; i < 3072; ++i) in[i] = {i, 0, -i, 10};
  LAUNCH(reverse, line(3, 1024, 1024 * sizeof(Quad)), in, out);
  EACH(3072, out[i].x - out[i].z + out[i].w, int(2 * (i ^ 1023) + 10 + i % 1024 % 3));

  double *picked = allocate<double>(50);
  LAUNCH(indexed_parameter, line(1, 50), Table{1, {0, 1, 2, 3, 4, 5, 6, 7, 8}}, picked);
  EACH(50, picked[i], i % 9);

  int *numbers = allocate<int>(600);
  LAUNCH(block_votes, line(2, 300), numbers);
  EACH(600, numbers[i], 401);
  LAUNCH(named_barriers, line(1, 256), numbers);
  EACH(32, numbers[32 + i], int(15 * i));
  LAUNCH(heap, line(1, 40), numbers);
  EACH(40, numbers[i], int(i / 2));
}

static void warps() {
  u32 *out = allocate<u32>(1600);
  LAUNCH(warp_primitives, line(1, 160), out);
  EACH(160, out[10 * i], i / 8 * 8 + 3);
  EACH(160, out[10 * i + 1], i % 16 < 2 ? i : i - 2);
  EACH(160, out[10 * i + 2], i % 32 > 26 ? i : i + 5);
  EACH(160, out[10 * i + 3], i ^ 6);
  EACH(160, out[10 * i + 4], 0x11111111u);
  EACH(160, out[10 * i + 5], i < 32 ? 5u : i < 64 ? 0 : i < 96 ? 3 : 1);
  EACH(160, out[10 * i + 6], 0x55555555u << i % 2);
  EACH(160, out[10 * i + 8 - i % 2], i % 2 ? 199 + i : 101 + i);
  EACH(160, out[10 * i + 9], 2u << (i & 16));

  u32 *turns = allocate<u32>(32 * 150);
  LAUNCH(rotations, line(1, 150), turns);
  EACH(32 * 150, turns[i], u32(i / 1024 * 32 + (i / 32 + i % 32) % (i < 4096 ? 32 : 22)));

  u32 *masks = allocate<u32>(256);
  LAUNCH(reconverged, line(1, 160), masks);
  EACH(160, masks[i], ~0u);
}

static void contention() {
  const u32 n = 1200;
  Totals *t = allocate<Totals>(1);
  u32 *tickets = allocate<u32>(n), *histogram = allocate<u32>(8);
  LAUNCH(atomics, line(n / 150, 150), t, tickets, histogram);
  EACH(n, tickets[i], 1u);
  EACH(8, histogram[i], n / 8);
  CHECK(t->wide == u64(n) << 33 && t->precise == n / 4 && t->single == n / 2, "sums");
  CHECK(t->lowest == 6 - int(n) && t->highest == int(n) - 6, "extremes");
  CHECK(t->bits == 0xfffff && t->ring == n % 7, "bits");
  CHECK(t->swapped == 2 * n && t->narrow == n, "compare and swap");

  LAUNCH(spin_lock, line(3, 160), t);
  CHECK(t->guarded == 480, "%u threads held the lock", t->guarded);
  u32 *turn = allocate<u32>(1);
  LAUNCH(relay, line(1, 160), turn);
  CHECK(*turn == 160, "the relay ended at %u", *turn);

  u32 *ring = allocate<u32>(512);
  for (u32 i = 0; i < 512; ++i) ring[i] = i;
  LAUNCH(rotate, Shape{{8, 1, 1}, {64, 1, 1}, 0, 1}, ring);
  EACH(512, ring[i], (i + 3 * 64) % 512);
}

static void run() {
  blocks();
  warps();
  contention();
}
