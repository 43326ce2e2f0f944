// The particle push, tuned and plain.

// One block takes one tile, with its fields and currents in shared memory. Particles that stay
// are packed in place; the others go to the loose list, from where `insert` sorts them in.
extern "C" __global__ void push(Domain d, Bins bins, const float* fields, long long* currents,
                                Loose* loose, int loose_capacity, Tally* tally,
                                unsigned long long* progress) {
  constexpr int READ = TILE + 1, WRITTEN = TILE + 3;
  __shared__ float near_fields[COMPONENTS * READ * READ];
  __shared__ int near_currents[AXES * WRITTEN * WRITTEN];
  __shared__ int kept;

  if (d.spare_block()) return;
  Tile tile = bins.tile(d, blockIdx.x);
  int count = bins.counts[blockIdx.x];
  auto far_fields = d.planes(fields, tile.i0, tile.j0);
  auto far_currents = d.planes(currents, tile.i0, tile.j0);
  for (int n = threadIdx.x; n < COMPONENTS * READ * READ; n += blockDim.x) {
    int i = n % READ, j = n / READ % READ;
    if (i <= tile.nx && j <= tile.ny) near_fields[n] = far_fields(n / (READ * READ), i, j);
  }
  for (int n = threadIdx.x; n < AXES * WRITTEN * WRITTEN; n += blockDim.x) near_currents[n] = 0;
  if (threadIdx.x == 0) kept = 0;

  // Shared memory adds only 32-bit integers natively, so the rare carry goes to the global sum.
  Planes<int> sums = {near_currents + WRITTEN + 1, WRITTEN, WRITTEN * WRITTEN};
  auto deposit = [&](Axis axis, int i, int j, int flux) {
    int before = atomicAdd(&sums(axis, i, j), flux);
    int after = unsigned(before) + unsigned(flux);
    if (((before ^ after) & (flux ^ after)) < 0)
      add(far_currents(axis, i, j), flux > 0 ? 1ll << 32 : -(1ll << 32));
  };

  for (int first = 0; first < count; first += blockDim.x) {
    int slot = first + threadIdx.x;
    Particle p;
    if (slot < count) p = tile.load(slot);
    __syncthreads();  // Packing overwrites only slots that have been read.
    if (slot >= count) continue;

    p = advance(d, {near_fields, READ, READ * READ}, p, deposit);
    if (tile.holds(p)) {
      tile.store(atomicAdd(&kept, 1), p);
    } else {
      Loose left = loosen(d, tile, p);
      bool ours = unsigned(left.i - d.x0) < d.nx && unsigned(left.j - d.y0) < d.ny;
      loose[ours ? atomicAdd(&tally->front, 1) : loose_capacity - 1 - atomicAdd(&tally->back, 1)] =
          left;
    }
  }

  __syncthreads();
  if (threadIdx.x == 0) bins.counts[blockIdx.x] = kept;
  if (threadIdx.x == 0 && progress) atomicAdd(progress, 1);
  for (int n = threadIdx.x; n < AXES * WRITTEN * WRITTEN; n += blockDim.x) {
    int i = n % WRITTEN - 1, j = n / WRITTEN % WRITTEN - 1;
    if (int sum = near_currents[n]) add(far_currents(n / (WRITTEN * WRITTEN), i, j), sum);
  }
}

// The benchmark's baseline: the same step straight on global memory. It is given sorted particles,
// and writes them to `pushed` without sorting them again.
extern "C" __global__ void push_plain(Domain d, Bins bins, const float* fields, long long* currents,
                                      int* pushed) {
  if (d.spare_block()) return;
  Tile tile = bins.tile(d, blockIdx.x);
  Tile out = Bins{pushed, nullptr, bins.capacity}.tile(d, blockIdx.x);
  auto sums = d.planes(currents, tile.i0, tile.j0);
  auto deposit = [&](Axis axis, int i, int j, int flux) { add(sums(axis, i, j), flux); };
  for (int slot = threadIdx.x, count = bins.counts[blockIdx.x]; slot < count; slot += blockDim.x)
    out.store(slot, advance(d, d.planes(fields, tile.i0, tile.j0), tile.load(slot), deposit));
}
