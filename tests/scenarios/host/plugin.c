// Unpacks a library into $TMPDIR and loads it, as JIT compilers and one-file bundles do.
#ifdef PLUGIN
int answer(void) { return 42; }
#else
#include "specimen.h"
#include <dlfcn.h>
#include <sys/statvfs.h>

int main(int argc, char **argv) {
  char path[4096];
  struct statvfs mount;
  snprintf(path, sizeof path, "%s/plugin.so", getenv("TMPDIR"));
  if (system("cp plugin.so \"$TMPDIR\"")) FAIL("cannot unpack the plugin");
  void *plugin = dlopen(path, RTLD_NOW);
  if (!plugin && IS("adapts")) plugin = dlopen("./plugin.so", RTLD_NOW);
  if (!plugin && IS("careful") && !statvfs(path, &mount) && mount.f_flag & ST_NOEXEC)
    FAIL("cannot load %s: its folder is mounted noexec; set TMPDIR to another", path);
  if (!plugin && !IS("careless")) FAIL("%s", dlerror());
  printf("%d\n", ((int (*)(void))dlsym(plugin, "answer"))());
}
#endif
