// Maxwell's equations on the Yee grid, and the strips that neighbouring domains exchange.

// Advances B by half a step, also in the first ring of ghosts, which saves exchanging it.
extern "C" __global__ void advance_b(Domain d, float* fields) {
  int n = thread_index(), i = n % (d.nx + 2) - 1, j = n / (d.nx + 2) - 1;
  if (j > d.ny) return;
  auto f = d.planes(fields, i, j);
  float h = d.dt / d.dx / 2;
  f(BX, 0, 0) -= h * (f(EZ, 0, 1) - f(EZ, 0, 0));
  f(BY, 0, 0) += h * (f(EZ, 1, 0) - f(EZ, 0, 0));
  f(BZ, 0, 0) -= h * ((f(EY, 1, 0) - f(EY, 0, 0)) - (f(EX, 0, 1) - f(EX, 0, 0)));
}

// `currents` holds the flux of electrons, whose charge is negative.
extern "C" __global__ void advance_e(Domain d, float* fields, const long long* currents) {
  int n = thread_index(), i = n % d.nx, j = n / d.nx;
  if (j >= d.ny) return;
  auto f = d.planes(fields, i, j);
  auto flux = d.planes(currents, i, j);
  float h = d.dt / d.dx, q = d.dx / d.per_cell / ONE;
  f(EX, 0, 0) += q * flux(X, 0, 0) + h * (f(BZ, 0, 0) - f(BZ, 0, -1));
  f(EY, 0, 0) += q * flux(Y, 0, 0) - h * (f(BZ, 0, 0) - f(BZ, -1, 0));
  f(EZ, 0, 0) +=
      q * flux(Z, 0, 0) + h * ((f(BY, 0, 0) - f(BY, -1, 0)) - (f(BX, 0, 0) - f(BX, 0, -1)));
}

// Two strips of a vector field across `axis`, GHOSTS deep and with `words` values in all.
struct Strips {
  int axis, words;
  int first, second;  // Where each begins on that axis.

  template <typename T>
  __device__ T& at(Domain d, T* data, int n) const {
    int length = (axis == X ? d.ny : d.nx) + 2 * GHOSTS, line = n / length;
    int across = (n < words / 2 ? first : second) + line % GHOSTS, along = n % length - GHOSTS;
    int component = line / GHOSTS % AXES;
    return axis == X ? d.planes(data)(component, across, along)
                     : d.planes(data)(component, along, across);
  }
};

extern "C" __global__ void pack_fields(Domain d, Strips s, float* fields, float* packed) {
  if (int n = thread_index(); n < s.words) packed[n] = s.at(d, fields, n);
}

extern "C" __global__ void copy_fields(Domain d, Strips s, float* fields, float* packed) {
  if (int n = thread_index(); n < s.words) s.at(d, fields, n) = packed[n];
}

extern "C" __global__ void pack_currents(Domain d, Strips s, long long* sums, long long* packed) {
  if (int n = thread_index(); n < s.words) packed[n] = s.at(d, sums, n);
}

extern "C" __global__ void add_currents(Domain d, Strips s, long long* sums, long long* packed) {
  if (int n = thread_index(); n < s.words) s.at(d, sums, n) += packed[n];
}
