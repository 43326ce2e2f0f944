// Creating particles, and moving them into and out of the tiles.

// SplitMix64's output function, as a number in (0, 1].
__device__ inline float uniform(unsigned long long counter) {
  unsigned long long z = (counter + 1) * 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return (int((z ^ z >> 31) >> 40) + 1) * (1.f / ONE);
}

__device__ inline float normal(unsigned long long counter) {
  return sqrtf(-2 * logf(uniform(2 * counter))) * cospif(2 * uniform(2 * counter + 1));
}

// Momenta at the start: two opposed beams and one sine wave along x, and a Gaussian spread.
struct Start {
  float beams, wave, spread;
};

// Every cell gets the same pattern, so the charge cancels the ions' exactly and E starts at zero.
extern "C" __global__ void create(Domain d, Start start, Loose* loose, int count) {
  int n = thread_index();
  if (n >= count) return;
  int k = n % d.per_cell, cell = n / d.per_cell;
  Loose p = {d.x0 + cell % d.nx, d.y0 + cell / d.nx};
  p.x = fraction_of((2ll * k + 1) * ONE / (2 * d.per_cell));
  p.y = fraction_of((k * 0x9e3779b9u + 0x80000000u) >> (32 - FRACTION_BITS));
  p.u.x = (k % 2 ? -start.beams : start.beams) + start.wave * sinpif(2 * (p.i + p.x) / d.box_nx);
  if (start.spread > 0) {
    auto id = (1ull * p.j * d.box_nx + p.i) * d.per_cell + k;
    p.u = p.u + start.spread * float3{normal(3 * id), normal(3 * id + 1), normal(3 * id + 2)};
  }
  loose[n] = p;
}

// Sorts loose particles into their tiles. Those that find no room wait for another call.
extern "C" __global__ void insert(Domain d, Bins bins, Loose* loose, int count, Tally* tally) {
  constexpr int INSERTED = -1;
  int n = thread_index();
  if (n >= count || loose[n].i == INSERTED) return;
  Loose p = loose[n];
  int i = p.i - d.x0, j = p.j - d.y0;
  int index = j / TILE * d.tiles_x() + i / TILE;
  int slot = atomicAdd(&bins.counts[index], 1);
  if (slot < bins.capacity) {
    int x = i % TILE * ONE + int(p.x * ONE), y = j % TILE * ONE + int(p.y * ONE);
    bins.tile(d, index).store(slot, {x, y, p.u});
    loose[n].i = INSERTED;
  } else {
    atomicMax(&tally->fullest, slot + 1);
  }
}

// Moves each tile's particles to larger bins, and forgets those that `insert` had no room for.
extern "C" __global__ void widen(Domain d, Bins bins, Bins wider) {
  if (d.spare_block()) return;
  Tile from = bins.tile(d, blockIdx.x), to = wider.tile(d, blockIdx.x);
  int count = min(bins.counts[blockIdx.x], from.capacity);
  for (int slot = threadIdx.x; slot < count; slot += blockDim.x) to.store(slot, from.load(slot));
  if (threadIdx.x == 0) wider.counts[blockIdx.x] = count;
}

// Copies every particle to the loose list, where `firsts` says that its tile begins.
extern "C" __global__ void unload(Domain d, Bins bins, const int* firsts, Loose* loose) {
  if (d.spare_block()) return;
  Tile tile = bins.tile(d, blockIdx.x);
  int first = firsts[blockIdx.x], count = bins.counts[blockIdx.x];
  for (int slot = threadIdx.x; slot < count; slot += blockDim.x)
    loose[first + slot] = loosen(d, tile, tile.load(slot));
}
