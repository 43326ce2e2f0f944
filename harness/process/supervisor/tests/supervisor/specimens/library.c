// A library that says which one it is as it is loaded.
#include <stdio.h>

__attribute__((constructor)) static void greet(void) { dprintf(1, "%s\n", NAME); }
