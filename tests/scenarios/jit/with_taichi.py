"""Fills a field and sums its squares, with Taichi."""

import taichi as ti

ti.init(arch=ti.cuda, enable_fallback=False)
values = ti.field(ti.i32, shape=1000)


@ti.kernel
def sum_of_squares() -> ti.i64:
    for index in values:
        values[index] = index
    total = ti.i64(0)
    for index in values:
        total += values[index] ** 2
    return total


print("sum of squares", sum_of_squares())
