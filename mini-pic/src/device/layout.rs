//! The structures that the host shares with the kernels. `kernels/layout.cuh` explains them.

use mini_common::cudarc::driver::sys::CUdeviceptr;
use mini_common::cudarc::driver::{DeviceRepr, ValidAsZeroBits};

pub const TILE: usize = 16;
pub const GHOSTS: usize = 2;
pub const AXES: usize = 3;
pub const COMPONENTS: usize = 6;
/// The size of a particle in its tile.
pub const PARTICLE_BYTES: usize = 20;

macro_rules! shared {
    ($(struct $name:ident { $($field:ident: $type:ty),* })*) => {$(
        #[derive(Clone, Copy, Debug, Default)]
        #[repr(C)]
        pub struct $name { $(pub $field: $type),* }

        const _: () = assert!(size_of::<$name>() == 0 $(+ size_of::<$type>())*, "padding");
        // SAFETY: the fields are numbers, in C's layout and with no padding.
        unsafe impl bytemuck::Zeroable for $name {}
        // SAFETY: as above.
        unsafe impl bytemuck::Pod for $name {}
        // SAFETY: as above.
        unsafe impl ValidAsZeroBits for $name {}
        // SAFETY: as above.
        unsafe impl DeviceRepr for $name {}
    )*};
}

shared! {
    struct Domain {
        cells: [u32; 2], origin: [u32; 2], box_cells: [u32; 2], per_cell: u32, dt: f32, dx: f32
    }
    struct Loose { cell: [u32; 2], offset: [f32; 2], momentum: [f32; 3] }
    struct Bins { words: CUdeviceptr, counts: CUdeviceptr, capacity: u64 }
    struct Tally { front: u32, back: u32, fullest: u32 }
    struct Start { beams: f32, wave: f32, spread: f32 }
    struct Strips { axis: u32, words: u32, starts: [i32; 2] }
}

impl Domain {
    /// Cells along an axis, with the ghosts.
    pub fn padded(&self, axis: usize) -> usize {
        self.cells[axis] as usize + 2 * GHOSTS
    }

    /// The values in one component of a field.
    pub fn plane(&self) -> usize {
        self.padded(0) * self.padded(1)
    }

    pub fn tiles(&self) -> usize {
        let [x, y] = self.cells.map(|cells| (cells as usize).div_ceil(TILE));
        x * y
    }

    pub fn initial_particles(&self) -> usize {
        self.cells[0] as usize * self.cells[1] as usize * self.per_cell as usize
    }

    pub fn spans(&self, axis: usize, particle: &Loose) -> bool {
        particle.cell[axis].wrapping_sub(self.origin[axis]) < self.cells[axis]
    }
}
