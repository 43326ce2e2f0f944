// The toolkit's header-only libraries: CUB's block algorithms, tiles, barriers, and 16-bit floats.
#include "program.cuh"

const int THREADS = 192, ITEMS = 4, COUNT = THREADS * ITEMS;

#ifdef __CUDACC__
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/barrier>

KERNEL block_algorithms(const int *in, int *sorted, int *sums, double *total) {
  using Sort = cub::BlockRadixSort<int, THREADS, ITEMS>;
  using Scan = cub::BlockScan<int, THREADS>;
  using Reduce = cub::BlockReduce<double, THREADS>;
  __shared__ Sort::TempStorage sort;
  __shared__ Scan::TempStorage scan;
  __shared__ Reduce::TempStorage reduce;
  int items[ITEMS], prefixes[ITEMS], first = threadIdx.x * ITEMS;
  double wide[ITEMS];
  for (int i = 0; i < ITEMS; ++i) wide[i] = items[i] = in[first + i];
  Scan(scan).ExclusiveSum(items, prefixes);
  double sum = Reduce(reduce).Sum(wide);
  Sort(sort).Sort(items);
  for (int i = 0; i < ITEMS; ++i) sorted[first + i] = items[i], sums[first + i] = prefixes[i];
  if (threadIdx.x == 0) *total = sum;
}

KERNEL tiles(int *out) {
  namespace cg = cooperative_groups;
  auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  out[threadIdx.x] = cg::reduce(tile, int(threadIdx.x), cg::plus<int>());
}

KERNEL phases(const int *in, int *out) {
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ int ring[THREADS];
  if (threadIdx.x == 0) init(&barrier, THREADS);
  __syncthreads();
  int value = in[threadIdx.x];
  for (int step = 0; step < 3; ++step) {
    ring[threadIdx.x] = value;
    barrier.arrive_and_wait();
    value = ring[(threadIdx.x + 50) % THREADS];
    barrier.arrive_and_wait();
  }
  out[threadIdx.x] = value;
}

KERNEL halves(float *out) {
  float x = threadIdx.x;
  __half2 pair = __hfma2(__floats2half2_rn(x, -x), __float2half2_rn(0.5f), __float2half2_rn(1));
  out[3 * threadIdx.x] = __low2float(pair) * __high2float(pair * __hlt2(pair, __float2half2_rn(-9)));
  out[3 * threadIdx.x + 1] = __half2float(__float2half(2048 + x));
  out[3 * threadIdx.x + 2] = __bfloat162float(__float2bfloat16_rz(256 + x));
}
#endif

static void run() {
  int *in = allocate<int>(COUNT), *sorted = allocate<int>(COUNT), *sums = allocate<int>(COUNT), sum = 0;
  double *total = allocate<double>(1);
  for (int i = 0; i < COUNT; ++i) in[i] = (i * 331 % COUNT - 300) * 1001;
  LAUNCH(block_algorithms, line(1, THREADS), in, sorted, sums, total);
  for (int i = 0; i < COUNT; sum += in[i++]) {
    CHECK(sorted[i] == (i - 300) * 1001 && sums[i] == sum, "item %d: %d, after a sum of %d", i, sorted[i], sums[i]);
  }
  CHECK(*total == sum, "the total is %g", *total);

  LAUNCH(tiles, line(1, THREADS), sums);
  for (int i = 0; i < THREADS; ++i) CHECK(sums[i] == i / 8 * 64 + 28, "thread %d's tile sums to %d", i, sums[i]);

  LAUNCH(phases, line(1, THREADS), in, sums);
  for (int i = 0; i < THREADS; ++i) CHECK(sums[i] == in[(i + 150) % THREADS], "thread %d ends with %d", i, sums[i]);

  float *out = allocate<float>(3 * THREADS);
  LAUNCH(halves, line(1, THREADS), out);
  for (int i = 0; i < THREADS; ++i) {
    const float *own = out + 3 * i;
    CHECK(own[0] == (i > 20 ? 1 - i * i / 4.f : 0), "pair %d gives %g", i, own[0]);
    CHECK(own[1] == 2048 + 2 * rint(i / 2.) && own[2] == 256 + i / 2 * 2, "%d rounds to %g and %g", i, own[1], own[2]);
  }
}
