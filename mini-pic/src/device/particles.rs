//! The electrons, kept sorted by tile, and their migration between ranks.

use mini_common::cudarc::driver::{CudaSlice, DevicePtr};
use mini_common::{Gpu, Progress, Result, filled};

use super::grid::{Grid, Neighbours};
use super::kernels::{Device, launch};
use super::layout::{Bins, Domain, Loose, PARTICLE_BYTES, Start, TILE, Tally};
use crate::world::World;

const NAME: &str = "the particles";

/// A bin of the same capacity for each tile.
pub struct Tiles {
    words: CudaSlice<u32>,
    counts: CudaSlice<u32>,
    capacity: usize,
}

impl Tiles {
    fn new(Device { gpu, domain, .. }: &Device, capacity: usize) -> Result<Self> {
        let words = domain.tiles() * capacity * PARTICLE_BYTES / size_of::<u32>();
        Ok(Self {
            words: gpu.zeros(NAME, words)?,
            counts: gpu.zeros(NAME, domain.tiles())?,
            capacity,
        })
    }

    /// The kernels' argument.
    pub fn bins(&self) -> Bins {
        let address = |buffer: &CudaSlice<u32>| buffer.device_ptr(buffer.stream()).0;
        Bins {
            words: address(&self.words),
            counts: address(&self.counts),
            capacity: self.capacity as u64,
        }
    }

    /// Where each tile begins in a list of all particles, and where the last one ends.
    fn bounds(&self, gpu: &Gpu) -> Result<Vec<u32>> {
        let mut bounds = filled("the tiles' sizes", self.counts.len() + 1, 0)?;
        gpu.read(NAME, &self.counts, &mut bounds[1..])?;
        for tile in 1..bounds.len() {
            bounds[tile] += bounds[tile - 1];
        }
        Ok(bounds)
    }
}

pub struct Particles {
    pub tiles: Tiles,
    pub count: usize,
    /// Has room for all particles, so that no push can overflow it.
    loose: CudaSlice<Loose>,
    tally: CudaSlice<Tally>,
}

/// Room to grow, in whole cache lines.
fn roomy(count: usize) -> usize {
    (count + count / 4).next_multiple_of(32)
}

fn initial_capacity(domain: &Domain) -> usize {
    let [nx, ny] = domain.cells.map(|cells| TILE.min(cells as usize));
    roomy(nx * ny * domain.per_cell as usize)
}

impl Particles {
    pub fn bytes(domain: &Domain) -> usize {
        domain.tiles() * initial_capacity(domain) * PARTICLE_BYTES
            + roomy(domain.initial_particles()) * size_of::<Loose>()
    }

    pub fn none(device: &Device) -> Result<Self> {
        let Device { gpu, domain, .. } = device;
        Ok(Self {
            tiles: Tiles::new(device, initial_capacity(domain))?,
            count: 0,
            loose: gpu.zeros(NAME, roomy(domain.initial_particles()))?,
            tally: gpu.zeros(NAME, 1)?,
        })
    }

    pub fn create(&mut self, device: &Device, start: Start) -> Result<()> {
        self.count = device.domain.initial_particles();
        let count = self.count as u32;
        // SAFETY: the loose list was made for this many.
        unsafe { launch!(device.create, count, &start, &mut self.loose, &count) }?;
        self.insert(device, count)
    }

    /// Adds particles that lie in this domain.
    pub fn admit(&mut self, device: &Device, arrivals: &[Loose]) -> Result<()> {
        self.count += arrivals.len();
        if self.count > self.loose.len() {
            self.loose = device.gpu.zeros(NAME, roomy(self.count))?;
        }
        device.gpu.write(NAME, arrivals, &mut self.loose)?;
        self.insert(device, arrivals.len() as u32)
    }

    /// Tile by tile, in an order that the timing of the atomics does not change.
    pub fn download(&mut self, device: &Device) -> Result<Vec<Loose>> {
        let mut copy = filled("a copy of the particles", self.count, Loose::default())?;
        let bounds = self.tiles.bounds(&device.gpu)?;
        let firsts = device.gpu.upload(NAME, &bounds)?;
        let (bins, threads) = (self.tiles.bins(), device.tile_threads());
        // SAFETY: the loose list has room for all particles, and each tile has its own part.
        unsafe { launch!(device.unload, threads, &bins, &firsts, &mut self.loose) }?;
        device
            .gpu
            .read(NAME, &self.loose.slice(..self.count), &mut copy)?;
        for &[first, end] in bounds.array_windows() {
            copy[first as usize..end as usize].sort_unstable_by_key(place_in_file);
        }
        Ok(copy)
    }

    /// Starts to advance the particles and deposit their currents. [`Self::sort`] must follow.
    pub fn push(&mut self, device: &Device, grid: &mut Grid, progress: &Progress) -> Result<()> {
        self.clear_tally(device)?;
        let (bins, room) = (self.tiles.bins(), self.loose.len() as u32);
        // SAFETY: no particle moves further than the ghosts reach, and all fit the loose list.
        unsafe {
            launch!(
                device.push,
                device.tile_threads(),
                &bins,
                &grid.fields.values,
                &mut grid.currents.values,
                &mut self.loose,
                &room,
                &mut self.tally,
                progress.argument()
            )
        }
    }

    /// Starts the benchmark's baseline, which leaves these particles as they are.
    pub fn push_plain(&mut self, device: &Device, grid: &mut Grid) -> Result<()> {
        let (bins, threads) = (self.tiles.bins(), device.tile_threads());
        let (fields, currents) = (&grid.fields.values, &mut grid.currents.values);
        let bytes = self.tiles.words.num_bytes();
        if bytes > self.loose.num_bytes() {
            self.loose = device.gpu.zeros(NAME, bytes.div_ceil(size_of::<Loose>()))?;
        }
        // SAFETY: as for `push`, and the loose list is as large as the bins.
        unsafe {
            launch!(
                device.push_plain,
                threads,
                &bins,
                fields,
                currents,
                &mut self.loose
            )
        }
    }

    /// Brings the particles that have left their tile to the new one, on whichever rank.
    pub fn sort(&mut self, device: &Device, world: &World, around: &Neighbours) -> Result<()> {
        let Tally { front, back, .. } = self.read_tally(device)?;
        let mut travellers = filled("migrating particles", back as usize, Loose::default())?;
        if back > 0 {
            let leaving = self.loose.slice(self.loose.len() - travellers.len()..);
            device.gpu.read(NAME, &leaving, &mut travellers)?;
            self.count -= travellers.len();
        }
        self.insert(device, front)?;
        for (axis, neighbours) in around.iter().enumerate() {
            if let Some(neighbours) = *neighbours {
                travellers = migrate(&device.domain, world, axis, neighbours, travellers)?;
            }
        }
        self.admit(device, &travellers)
    }

    /// Sorts the first `count` loose particles into their tiles, which grow if they must.
    fn insert(&mut self, device: &Device, count: u32) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        loop {
            let bins = self.tiles.bins();
            // SAFETY: those particles lie in the domain, and the kernel minds the capacity.
            unsafe {
                launch!(
                    device.insert,
                    count,
                    &bins,
                    &mut self.loose,
                    &count,
                    &mut self.tally
                )
            }?;
            let fullest = self.read_tally(device)?.fullest as usize;
            if fullest <= self.tiles.capacity {
                return Ok(());
            }
            let wider = Tiles::new(device, roomy(fullest))?;
            // SAFETY: both have a bin for each tile, and the new ones are larger.
            unsafe { launch!(device.widen, device.tile_threads(), &bins, &wider.bins()) }?;
            device.gpu.wait("move the particles")?;
            self.tiles = wider;
        }
    }

    fn clear_tally(&mut self, device: &Device) -> Result<()> {
        let clear = || device.gpu.stream().memset_zeros(&mut self.tally);
        device.gpu.call("clear the particle counters", clear)
    }

    fn read_tally(&self, device: &Device) -> Result<Tally> {
        let mut tally = [Tally::default()];
        device
            .gpu
            .read("the particles' moves", &self.tally, &mut tally)?;
        Ok(tally[0])
    }
}

/// Orders by cell, row by row. Only particles that are alike in every bit tie.
fn place_in_file(particle: &Loose) -> (u128, [u32; 3]) {
    let ([i, j], [x, y]) = (particle.cell, particle.offset.map(f32::to_bits));
    // One wide number compares faster than four.
    let place = [j, i, y, x]
        .into_iter()
        .fold(0, |high, word| high << 32 | u128::from(word));
    (place, particle.momentum.map(f32::to_bits))
}

/// Passes on the travellers that are outside the domain on `axis`, and takes in the neighbours'.
fn migrate(
    domain: &Domain,
    world: &World,
    axis: usize,
    neighbours: [usize; 2],
    travellers: Vec<Loose>,
) -> Result<Vec<Loose>> {
    let above = (domain.origin[axis] + domain.cells[axis]) % domain.box_cells[axis];
    let (staying, leaving): (Vec<_>, Vec<_>) =
        travellers.into_iter().partition(|p| domain.spans(axis, p));
    let (up, down): (Vec<_>, Vec<_>) = leaving.into_iter().partition(|p| p.cell[axis] == above);

    let mut counts = [[0]; 2];
    let [first, second] = &mut counts;
    world.swap(neighbours, [&[down.len()], &[up.len()]], [first, second])?;
    let [[from_above], [from_below]] = counts;
    let mut arriving = filled(
        "migrating particles",
        from_above + from_below,
        Loose::default(),
    )?;
    world.swap(
        neighbours,
        [&down, &up],
        arriving.split_at_mut(from_above).into(),
    )?;
    arriving.extend(staying);
    Ok(arriving)
}
