"""Writes one data set with h5py."""

import h5py  # type: ignore[import-untyped]

with h5py.File("fields.h5", "w") as file:
    file["density"] = [1.0, 2.0, 3.0]
print("stored")
