// How the fields and particles of one rank lie in device memory. src/layout.rs mirrors this.
//
// Times are in 1/ωp, lengths in c/ωp, momenta in mc and fields in mcωp/e.

constexpr int TILE = 16;   // Cells along a tile's edge.
constexpr int GHOSTS = 2;  // Cells around the domain that belong to its neighbours.

// Positions and currents are fixed-point numbers. Integer sums do not depend on their order, so
// neither the number of ranks nor the timing of the atomics changes a bit of the result.
constexpr int FRACTION_BITS = 24;
constexpr int ONE = 1 << FRACTION_BITS;

enum Component { EX, EY, EZ, BX, BY, BZ, COMPONENTS };
enum Axis { X, Y, Z, AXES };

// Planes of values on the grid, one for each component.
template <typename T>
struct Planes {
  T* origin;
  int row, plane;

  __device__ T& operator()(int component, int i, int j) const {
    return origin[component * plane + j * row + i];
  }
};

// This rank's part of the periodic box. Cells are square.
struct Domain {
  int nx, ny;
  int x0, y0;
  int box_nx, box_ny;
  int per_cell;
  float dt, dx;

  __device__ int tiles_x() const { return (nx + TILE - 1) / TILE; }

  // A block takes one tile. There are more blocks than tiles if the GPU allowed only small ones.
  __device__ bool spare_block() const { return blockIdx.x >= tiles_x() * ((ny + TILE - 1) / TILE); }

  // Views `data`, which includes the ghosts, with cell (i, j) of the domain as its origin.
  template <typename T>
  __device__ Planes<T> planes(T* data, int i = 0, int j = 0) const {
    int row = nx + 2 * GHOSTS;
    return {data + (j + GHOSTS) * row + i + GHOSTS, row, row * (ny + 2 * GHOSTS)};
  }
};

// An electron in a tile. The position is relative to the tile; the momentum is half a step older.
struct Particle {
  int x, y;
  float3 u;
};

// An electron outside the tiles: between two of them, between ranks, or in a file.
struct Loose {
  int i, j;    // Its cell in the whole box.
  float x, y;  // Its place in that cell, in [0, 1).
  float3 u;
};

// One tile's cells and its particles, which are five arrays of `capacity` words.
struct Tile {
  int i0, j0, nx, ny;
  int* words;
  int capacity;

  __device__ Particle load(int slot) const {
    const int* word = words + slot;
    return {word[0], word[capacity],
            {__int_as_float(word[2 * capacity]), __int_as_float(word[3 * capacity]),
             __int_as_float(word[4 * capacity])}};
  }

  __device__ void store(int slot, Particle p) const {
    int* word = words + slot;
    word[0] = p.x;
    word[capacity] = p.y;
    word[2 * capacity] = __float_as_int(p.u.x);
    word[3 * capacity] = __float_as_int(p.u.y);
    word[4 * capacity] = __float_as_int(p.u.z);
  }

  __device__ bool holds(Particle p) const {
    return unsigned(p.x) < unsigned(nx * ONE) && unsigned(p.y) < unsigned(ny * ONE);
  }
};

// All tiles' particles. Edge tiles may have fewer cells.
struct Bins {
  int* words;
  int* counts;
  long long capacity;

  __device__ Tile tile(Domain d, int index) const {
    int i0 = index % d.tiles_x() * TILE, j0 = index / d.tiles_x() * TILE;
    return {i0, j0, min(TILE, d.nx - i0), min(TILE, d.ny - j0), words + index * 5 * capacity,
            int(capacity)};
  }
};

// Counters that the host reads after a kernel.
struct Tally {
  int front;    // Particles at the front of the loose list.
  int back;     // Particles at its back, which have left the domain.
  int fullest;  // The capacity that an overflowing tile needs.
};

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline int cell_of(int position) { return position >> FRACTION_BITS; }
__device__ inline float fraction_of(int position) { return (position & (ONE - 1)) * (1.f / ONE); }

__device__ inline int wrap(int cell, int cells) {
  return cell < 0 ? cell + cells : cell >= cells ? cell - cells : cell;
}

__device__ inline Loose loosen(Domain d, Tile tile, Particle p) {
  return {wrap(d.x0 + tile.i0 + cell_of(p.x), d.box_nx),
          wrap(d.y0 + tile.j0 + cell_of(p.y), d.box_ny), fraction_of(p.x), fraction_of(p.y), p.u};
}

__device__ inline void add(long long& sum, long long value) {
  atomicAdd(reinterpret_cast<unsigned long long*>(&sum), value);
}
