// Calls `squares` in the library that it is linked with, and then in each one that it is given.
#include <dlfcn.h>

int squares(void) __attribute__((weak));

int main(int count, char **paths) {
  if (squares) squares();
  for (int at = 1; at < count; at++) {
    void *module = dlopen(paths[at], RTLD_LAZY);
    ((int (*)(void))dlsym(module, "squares"))();
    dlclose(module);
  }
}
