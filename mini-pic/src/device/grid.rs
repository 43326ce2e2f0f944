//! Fields and currents, and their exchange with the neighbouring domains.

use bytemuck::Pod;
use mini_common::cudarc::driver::{CudaSlice, DeviceRepr, ValidAsZeroBits};
use mini_common::{Kernel, Result, filled};

use super::kernels::{Device, launch};
use super::layout::{AXES, COMPONENTS, Domain, GHOSTS, Strips};
use crate::world::World;

/// For each axis, the ranks below and above, unless the domain is its own neighbour.
pub type Neighbours = [Option<[usize; 2]>; 2];

const DEPTH: i32 = GHOSTS as i32;

pub struct Grid {
    pub fields: Planes<f32>,
    pub currents: Planes<i64>,
}

impl Grid {
    pub fn bytes(domain: &Domain) -> usize {
        domain.plane() * (COMPONENTS * size_of::<f32>() + AXES * size_of::<i64>())
    }

    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            fields: Planes::new(device, "the fields", COMPONENTS)?,
            currents: Planes::new(device, "the currents", AXES)?,
        })
    }

    pub fn clear_currents(&mut self, device: &Device) -> Result<()> {
        let clear = || device.gpu.stream().memset_zeros(&mut self.currents.values);
        device.gpu.call("clear the currents", clear)
    }

    /// Adds what was deposited in the ghost cells to the cells that they stand for.
    pub fn fold_currents(
        &mut self,
        device: &Device,
        world: &World,
        around: &Neighbours,
    ) -> Result<()> {
        let kernels = [&device.pack_currents, &device.add_currents];
        let route = |cells| [[-DEPTH, cells], [cells - DEPTH, 0]];
        self.currents
            .exchange(device, world, around, kernels, route)
    }

    /// Advances E and B by a step, both from and to the same time.
    pub fn advance(&mut self, device: &Device, world: &World, around: &Neighbours) -> Result<()> {
        let threads = device.domain.plane();
        let Self { fields, currents } = self;
        // SAFETY: these kernels take whole planes, and leave spare threads idle.
        unsafe {
            launch!(device.advance_b, threads, &mut fields.values)?;
            launch!(
                device.advance_e,
                threads,
                &mut fields.values,
                &currents.values
            )?;
        }
        let kernels = [&device.pack_fields, &device.copy_fields];
        let route = |cells| [[0, cells - DEPTH], [cells, -DEPTH]];
        fields.exchange(device, world, around, kernels, route)?;
        // SAFETY: as above.
        unsafe { launch!(device.advance_b, threads, &mut fields.values) }
    }
}

pub struct Planes<T> {
    pub values: CudaSlice<T>,
    packed: CudaSlice<T>,
    name: &'static str,
}

impl<T: Pod + DeviceRepr + ValidAsZeroBits> Planes<T> {
    fn new(Device { gpu, domain, .. }: &Device, name: &'static str, planes: usize) -> Result<Self> {
        Ok(Self {
            values: gpu.zeros(name, planes * domain.plane())?,
            packed: gpu.zeros(name, strip_words(domain, 0).max(strip_words(domain, 1)))?,
            name,
        })
    }

    /// Sends one strip down and one up each axis; the second axis carries the corners along.
    /// `route` says where the strips start and where they arrive, given the axis's length.
    fn exchange(
        &mut self,
        device: &Device,
        world: &World,
        around: &Neighbours,
        kernels: [&Kernel; 2],
        route: impl Fn(i32) -> [[i32; 2]; 2],
    ) -> Result<()> {
        let Device { gpu, domain, .. } = device;
        for (axis, neighbours) in around.iter().enumerate() {
            let words = strip_words(domain, axis);
            let run = |planes: &mut Self, end: usize| {
                let starts = route(domain.cells[axis] as i32)[end];
                let strips = Strips {
                    axis: axis as u32,
                    words: words as u32,
                    starts,
                };
                let Self { values, packed, .. } = planes;
                // SAFETY: the strips lie within the planes, and `packed` holds the longest ones.
                unsafe {
                    mini_common::launch!(
                        gpu,
                        kernels[end],
                        strips.words,
                        domain,
                        &strips,
                        values,
                        packed
                    )
                }
            };
            run(self, 0)?;
            if let Some(neighbours) = *neighbours {
                let mut leaving = filled(self.name, words, T::zeroed())?;
                let mut arriving = filled(self.name, words, T::zeroed())?;
                gpu.read(self.name, &self.packed.slice(..words), &mut leaving)?;
                let halves = (
                    leaving.split_at(words / 2),
                    arriving.split_at_mut(words / 2),
                );
                world.swap(neighbours, halves.0.into(), halves.1.into())?;
                gpu.write(self.name, &arriving, &mut self.packed)?;
            }
            run(self, 1)?;
        }
        Ok(())
    }
}

fn strip_words(domain: &Domain, axis: usize) -> usize {
    2 * AXES * GHOSTS * domain.padded(1 - axis)
}
