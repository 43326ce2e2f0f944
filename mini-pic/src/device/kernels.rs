//! The kernels' source, and a GPU on which they are loaded.

use mini_common::{Gpu, Kernel, Result, Source};

use super::Domain;

pub const SOURCE: Source = Source {
    program: "mini-pic",
    code: concat!(
        include_str!("../../kernels/layout.cuh"),
        include_str!("../../kernels/physics.cuh"),
        include_str!("../../kernels/push.cuh"),
        include_str!("../../kernels/particles.cuh"),
        include_str!("../../kernels/fields.cuh"),
        include_str!("../../kernels/measure.cuh"),
    ),
    options: &["-std=c++17"],
};

const WARPS: u32 = 8;

macro_rules! device {
    ($($kernel:ident),*) => {
        /// What every launch needs.
        pub struct Device {
            pub gpu: Gpu,
            pub domain: Domain,
            $(pub $kernel: Kernel),*
        }

        impl Device {
            pub fn load(gpu: Gpu, domain: Domain) -> Result<Self> {
                let module = gpu.load(&SOURCE)?;
                $(let $kernel = Kernel::new(&gpu, &module, stringify!($kernel), WARPS)?;)*
                Ok(Self { gpu, domain, $($kernel),* })
            }
        }
    };
}

device! {
    push, push_plain, create, insert, widen, unload, advance_b, advance_e, pack_fields, copy_fields,
    pack_currents, add_currents, energies, count_electrons, gauss_residual
}

impl Device {
    /// The threads that give each tile a block.
    pub fn tile_threads(&self) -> usize {
        self.domain.tiles() * WARPS as usize * 32
    }
}

/// `launch!(device.kernel, threads, &arguments…)`. Every kernel takes the domain first.
macro_rules! launch {
    ($device:ident.$kernel:ident, $threads:expr $(, $argument:expr)*) => {
        mini_common::launch!(
            &$device.gpu, $device.$kernel, $threads as u32, &$device.domain $(, $argument)*
        )
    };
}
pub(super) use launch;
