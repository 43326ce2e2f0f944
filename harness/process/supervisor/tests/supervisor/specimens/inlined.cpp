// Crashes in an inlined method of a template, built with optimisation.
namespace mesh {
template <class T> struct Grid {
  T *volatile cells = nullptr;
  __attribute__((always_inline)) void set(T value) { *cells = value; }
};

__attribute__((noinline)) void fill(Grid<int> &grid, int value) {
  grid.set(value);
}
} // namespace mesh

int main(int argc, char **) {
  mesh::Grid<int> grid;
  mesh::fill(grid, argc);
  return argc;
}
