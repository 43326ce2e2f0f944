#!/usr/bin/env bash
# old-glibc.sh SHAKEDOWN   Runs a release binary, and the libraries inside it, on a real glibc 2.28.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/../..")
old=$checkout/.toolchain/glibc-2.28
export SHAKEDOWN_SYSROOT=$old/x86_64-conda-linux-gnu/sysroot SHAKEDOWN_GPU=virtual
loader=$SHAKEDOWN_SYSROOT/lib64/ld-linux-x86-64.so.2 libraries=$SHAKEDOWN_SYSROOT/lib64:$old/lib
binary=$(realpath "$1")
cuda=$(dirname "$(realpath "$(command -v nvcc)")")/..

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$checkout/tests/user/project/." "$work"
cd "$work"

shakedown() { "$loader" --library-path "$libraries" "$binary" "$@"; }
compile() {
  shakedown exec -- "$checkout/scripts/cc-in-sysroot" -g -I"$cuda/include" "$@" \
    -Wl,--dynamic-linker="$loader",--disable-new-dtags,-rpath="$libraries"
}

cat >load.c <<'END'
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdio.h>
int main(int count, char **names) {
    while (--count)
        if (!dlopen(names[count], RTLD_NOW)) return puts(dlerror());
    puts(gnu_get_libc_version());
}
END
set -x
compile load.c -ldl -o load
[ "$(shakedown exec -- ./load libcuda.so.1 libcudart.so.1{2,3} libnvidia-ml.so.1 libcublas.so.13 libcufft.so.12)" = 2.28 ]
compile solver.c -lcuda -o solver
compile runtime.c -l:libcudart.so.13 -o runtime
shakedown run --no-skip installed/five.yaml installed/runtime.yaml
