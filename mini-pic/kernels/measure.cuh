// Energies and Gauss's law.

// Every thread of the warp must call this.
__device__ inline void add_up(double* total, double value) {
  for (int lanes = 16; lanes > 0; lanes /= 2) value += __shfl_down_sync(~0u, value, lanes);
  if (threadIdx.x % 32 == 0) atomicAdd(total, value);
}

// Adds each particle's kinetic energy, and each cell's electric and magnetic one, to `sums`.
extern "C" __global__ void energies(Domain d, Bins bins, const float* fields, double* sums) {
  if (d.spare_block()) return;
  Tile tile = bins.tile(d, blockIdx.x);
  auto f = d.planes(fields, tile.i0, tile.j0);
  double kinetic = 0, electric = 0, magnetic = 0;
  for (int slot = threadIdx.x, count = bins.counts[blockIdx.x]; slot < count; slot += blockDim.x) {
    Particle p = tile.load(slot);
    // Half a kick brings |u| to the fields' time; B only turns it.
    float3 u = p.u + -d.dt / 2 * gather(f, p).e;
    kinetic += dot(u, u) / (1 + sqrtf(1 + dot(u, u)));  // γ - 1, without the cancellation.
  }
  for (int n = threadIdx.x; n < tile.nx * tile.ny; n += blockDim.x) {
    int i = n % tile.nx, j = n / tile.nx;
    float3 e = {f(EX, i, j), f(EY, i, j), f(EZ, i, j)}, b = {f(BX, i, j), f(BY, i, j), f(BZ, i, j)};
    electric += dot(e, e) / 2;
    magnetic += dot(b, b) / 2;
  }
  add_up(&sums[0], kinetic);
  add_up(&sums[1], electric);
  add_up(&sums[2], magnetic);
}

// Adds each particle's share to its four nodes, in the first plane of `sums`.
extern "C" __global__ void count_electrons(Domain d, Bins bins, long long* sums) {
  if (d.spare_block()) return;
  Tile tile = bins.tile(d, blockIdx.x);
  auto nodes = d.planes(sums, tile.i0, tile.j0);
  for (int slot = threadIdx.x, count = bins.counts[blockIdx.x]; slot < count; slot += blockDim.x) {
    Particle p = tile.load(slot);
    float x = fraction_of(p.x), y = fraction_of(p.y);
    for (int n = 0; n < 4; n++) {
      float share = (n % 2 ? x : 1 - x) * (n / 2 ? y : 1 - y);
      add(nodes(0, cell_of(p.x) + n % 2, cell_of(p.y) + n / 2), __float2int_rn(share * ONE));
    }
  }
}

// The largest |div E - ρ|, in units of the ions' charge density. Positive floats order as their
// bits do, with NaN on top.
extern "C" __global__ void gauss_residual(Domain d, const float* fields, const long long* electrons,
                                          unsigned* largest) {
  int n = thread_index(), i = n % d.nx, j = n / d.nx;
  if (j >= d.ny) return;
  auto f = d.planes(fields, i, j);
  long long ions = 1ll * d.per_cell * ONE;
  float charge = float(ions - d.planes(electrons)(0, i, j)) / ions;
  float divergence = ((f(EX, 0, 0) - f(EX, -1, 0)) + (f(EY, 0, 0) - f(EY, 0, -1))) / d.dx;
  atomicMax(largest, __float_as_uint(fabsf(divergence - charge)));
}
