// One variable, in the memory space that SPACE names.
SPACE int counter;
extern "C" __global__ void count() { ++counter; }
