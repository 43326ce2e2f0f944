// One electron's step: gather, Boris push and Esirkepov deposition, with linear shapes.

__device__ inline float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
__device__ inline float3 operator*(float s, float3 a) { return {s * a.x, s * a.y, s * a.z}; }
__device__ inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
__device__ inline float mix(float a, float b, float t) { return a + t * (b - a); }

__device__ inline float3 cross(float3 a, float3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

struct Field {
  float3 e, b;
};

// The energy-conserving gather: a component is constant along each axis on which the Yee grid
// staggers it, and linear along the others.
__device__ inline Field gather(Planes<const float> f, Particle p) {
  int i = cell_of(p.x), j = cell_of(p.y);
  float x = fraction_of(p.x), y = fraction_of(p.y);
  auto along_x = [&](Component c, int row) { return mix(f(c, i, row), f(c, i + 1, row), x); };
  auto along_y = [&](Component c) { return mix(f(c, i, j), f(c, i, j + 1), y); };
  return {{along_y(EX), along_x(EY, j), mix(along_x(EZ, j), along_x(EZ, j + 1), y)},
          {along_x(BX, j), along_y(BY), f(BZ, i, j)}};
}

__device__ inline float3 boris(float3 u, Field field, float dt) {
  float3 kick = -dt / 2 * field.e;
  u = u + kick;
  float3 t = -dt / 2 * rsqrtf(1 + dot(u, u)) * field.b;
  return u + __fdividef(2, 1 + dot(t, t)) * cross(u + cross(u, t), t) + kick;
}

// A move along one axis, seen from the three nodes that it can touch.
struct Stencil {
  int first;
  float mean[3];    // Each node's share of the particle, averaged over the move.
  float change[3];  // What it gains, with a whole particle as ONE.

  __device__ Stencil(int from, int to) : first(cell_of(min(from, to))) {
    int middle = (first + 1) * ONE;
    int low[] = {max(middle - from, 0), max(middle - to, 0)};
    int high[] = {max(from - middle, 0), max(to - middle, 0)};
    mean[0] = (low[0] + low[1]) * (.5f / ONE);
    mean[2] = (high[0] + high[1]) * (.5f / ONE);
    mean[1] = 1 - mean[0] - mean[2];
    change[0] = low[1] - low[0];
    change[2] = high[1] - high[0];
    change[1] = -change[0] - change[2];
  }
};

// Calls `deposit(axis, i, j, flux)` with the part of a particle that crosses each cell face.
template <typename Deposit>
__device__ inline void esirkepov(Stencil x, Stencil y, float move_z, Deposit deposit) {
  auto put = [&](Axis axis, int i, int j, float flux) {
    if (int rounded = __float2int_rn(flux)) deposit(axis, x.first + i, y.first + j, rounded);
  };
#pragma unroll
  for (int n = 0; n < 3; n++) {
    put(X, 0, n, -x.change[0] * y.mean[n]);
    put(X, 1, n, x.change[2] * y.mean[n]);
    put(Y, n, 0, -y.change[0] * x.mean[n]);
    put(Y, n, 1, y.change[2] * x.mean[n]);
#pragma unroll
    for (int m = 0; m < 3; m++) {
      float skew = x.change[m] * (1.f / 12 / ONE / ONE) * y.change[n];
      put(Z, m, n, move_z * (x.mean[m] * y.mean[n] + skew));
    }
  }
}

// The Courant condition keeps every move below one cell.
template <typename Deposit>
__device__ inline Particle advance(Domain d, Planes<const float> fields, Particle p,
                                   Deposit deposit) {
  float3 u = boris(p.u, gather(fields, p), d.dt);
  float3 move = d.dt / d.dx * ONE * rsqrtf(1 + dot(u, u)) * u;
  Particle next = {p.x + __float2int_rn(move.x), p.y + __float2int_rn(move.y), u};
  esirkepov(Stencil(p.x, next.x), Stencil(p.y, next.y), move.z, deposit);
  return next;
}
