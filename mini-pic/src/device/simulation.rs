//! The time step, and what can be measured between two of them.

use std::fmt::{self, Display};

use mini_common::{Gpu, Options, Progress, Result, filled};

use super::grid::{Grid, Neighbours};
use super::kernels::{Device, launch};
use super::layout::{COMPONENTS, Domain, Loose};
use super::particles::Particles;
use crate::setup::Setup;
use crate::world::World;

/// Energy densities, averaged over the box, in n₀mc².
#[derive(Clone, Copy, Debug)]
pub struct Energies {
    pub kinetic: f64,
    pub electric: f64,
    pub magnetic: f64,
}

impl Energies {
    pub fn total(&self) -> f64 {
        self.kinetic + self.electric + self.magnetic
    }
}

impl Display for Energies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "kinetic {:.6e}, electric {:.6e}, magnetic {:.6e}",
            self.kinetic, self.electric, self.magnetic
        )
    }
}

/// One rank's whole state, on the host.
pub struct Snapshot {
    /// With the ghosts.
    pub fields: Vec<f32>,
    pub particles: Vec<Loose>,
}

impl Snapshot {
    pub fn bytes(domain: &Domain, particles: u64) -> u64 {
        let fields = COMPONENTS * domain.plane() * size_of::<f32>();
        fields as u64 + particles * size_of::<Loose>() as u64
    }

    pub fn blank(what: &str, domain: &Domain, particles: u64) -> Result<Self> {
        Ok(Self {
            fields: filled(what, COMPONENTS * domain.plane(), 0.0)?,
            particles: filled(what, particles as usize, Loose::default())?,
        })
    }
}

pub struct Simulation<'a> {
    grid: Grid,
    particles: Particles,
    progress: Progress,
    device: Device,
    world: &'a World,
    around: Neighbours,
}

impl<'a> Simulation<'a> {
    /// An empty box, for [`Self::create`] or [`Self::restore`] to fill.
    pub fn new(setup: &Setup, options: &Options, world: &'a World) -> Result<Self> {
        let domain = setup.domain(world.rank);
        let gpu = Gpu::open(options, world.local_rank())?;
        let progress = Progress::new(&gpu)?;
        let bytes = Grid::bytes(&domain) + Particles::bytes(&domain);
        gpu.require("the fields and particles", bytes as u64)?;
        // So that a thousand ranks do not all start nvcc.
        let device = world.root_first(|| Device::load(gpu, domain))?;
        Ok(Self {
            grid: Grid::new(&device)?,
            particles: Particles::none(&device)?,
            progress,
            device,
            world,
            around: [0, 1].map(|axis| setup.neighbours(world.rank, axis)),
        })
    }

    pub fn gpu(&self) -> &Gpu {
        &self.device.gpu
    }

    pub fn particle_count(&self) -> u64 {
        self.particles.count as u64
    }

    pub fn create(&mut self, setup: &Setup) -> Result<()> {
        self.particles.create(&self.device, setup.start())
    }

    pub fn restore(&mut self, snapshot: &Snapshot) -> Result<()> {
        let fields = &mut self.grid.fields.values;
        self.device
            .gpu
            .write("the fields", &snapshot.fields, fields)?;
        self.particles.admit(&self.device, &snapshot.particles)
    }

    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let mut fields = filled("a copy of the fields", self.grid.fields.values.len(), 0.0)?;
        self.gpu()
            .read("the fields", &self.grid.fields.values, &mut fields)?;
        let particles = self.particles.download(&self.device)?;
        Ok(Snapshot { fields, particles })
    }

    /// The first half of a step. Under `--managed`, `watch` learns how many tiles have been pushed
    /// since the start, while the kernel runs.
    pub fn advance_particles(&mut self, watch: impl FnOnce(u64)) -> Result<()> {
        self.grid.clear_currents(&self.device)?;
        self.particles
            .push(&self.device, &mut self.grid, &self.progress)?;
        if let Some(tiles) = self.progress.peek() {
            watch(tiles);
        }
        self.particles.sort(&self.device, self.world, &self.around)
    }

    /// The second half of a step.
    pub fn advance_fields(&mut self) -> Result<()> {
        self.grid
            .fold_currents(&self.device, self.world, &self.around)?;
        self.grid.advance(&self.device, self.world, &self.around)
    }

    /// Deposits the currents of [`Self::advance_particles`] with the plain kernel.
    pub fn rehearse_plainly(&mut self) -> Result<()> {
        self.grid.clear_currents(&self.device)?;
        self.particles.push_plain(&self.device, &mut self.grid)
    }

    pub fn currents(&self) -> Result<Vec<i64>> {
        let currents = &self.grid.currents.values;
        let mut copy = filled("a copy of the currents", currents.len(), 0)?;
        self.gpu().read("the currents", currents, &mut copy)?;
        Ok(copy)
    }

    pub fn energies(&self) -> Result<Energies> {
        let (device, bins) = (&self.device, self.particles.tiles.bins());
        let mut sums = device.gpu.zeros::<f64>("the energies", 3)?;
        let fields = &self.grid.fields.values;
        // SAFETY: the kernel reads the bins and the planes, and writes three sums.
        unsafe {
            launch!(
                device.energies,
                device.tile_threads(),
                &bins,
                fields,
                &mut sums
            )
        }?;
        let mut mine = [0.0; 3];
        device.gpu.read("the energies", &sums, &mut mine)?;

        let all = self.world.all_gather(mine)?;
        let cells: f64 = device.domain.box_cells.map(f64::from).iter().product();
        let mean = |kind: usize, terms: f64| {
            let sum: f64 = all.iter().map(|sums| sums[kind]).sum();
            // The terms have 32 bits. Past those, the sum depends on the order of the atomics.
            f64::from((sum / terms) as f32)
        };
        Ok(Energies {
            kinetic: mean(0, cells * f64::from(device.domain.per_cell)),
            electric: mean(1, cells),
            magnetic: mean(2, cells),
        })
    }

    /// The largest |div E − ρ| in the box, in units of the ions' charge density.
    pub fn gauss_residual(&mut self) -> Result<f32> {
        let (device, grid, bins) = (&self.device, &mut self.grid, self.particles.tiles.bins());
        grid.clear_currents(device)?;
        let threads = device.tile_threads();
        // SAFETY: every particle is in its tile, so its nodes are in the planes.
        unsafe {
            launch!(
                device.count_electrons,
                threads,
                &bins,
                &mut grid.currents.values
            )
        }?;
        grid.fold_currents(device, self.world, &self.around)?;

        let mut largest = device.gpu.zeros::<u32>("Gauss's law", 1)?;
        let (fields, electrons) = (&grid.fields.values, &grid.currents.values);
        let threads = device.domain.plane();
        // SAFETY: the kernel reads whole planes, and writes one number.
        unsafe {
            launch!(
                device.gauss_residual,
                threads,
                fields,
                electrons,
                &mut largest
            )
        }?;
        let mut bits = [0];
        device.gpu.read("Gauss's law", &largest, &mut bits)?;
        let all = self.world.all_gather(bits[0])?;
        Ok(f32::from_bits(all.into_iter().fold(0, u32::max)))
    }
}
