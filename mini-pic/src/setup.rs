//! The physical problem, and how the ranks share it.

use std::f64::consts::{SQRT_2, TAU};
use std::fmt::{self, Display};

use mini_common::{Error, Result, guarded};

use crate::cli::Problem;
use crate::device::{Domain, GHOSTS, Start};

/// Kernels count one rank's cells and particles in 32 bits.
const MOST_CELLS: u64 = 1 << 28;
const MOST_PARTICLES: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Case {
    /// One wavelength of a cold plasma oscillation
    Langmuir,
    /// Two cold beams, in a box of the wavelength that grows fastest
    TwoStream,
    /// Gaussian momenta
    Thermal,
}

/// A problem that has been checked.
#[derive(Clone, Copy, Debug)]
pub struct Setup {
    case: Case,
    momentum: f64,
    pub grid: [u32; 2],
    pub ranks: [u32; 2],
    pub per_cell: u32,
    pub dx: f32,
    pub dt: f32,
}

impl Setup {
    pub fn new(problem: &Problem, started: usize) -> Result<Self> {
        let grid = [problem.grid[0], problem.grid[1]];
        let ranks = problem.domains.as_ref();
        let momentum = problem.momentum.unwrap_or(match problem.case {
            Case::Langmuir => 0.001,
            Case::TwoStream | Case::Thermal => 0.1,
        });
        let dx = match problem.case {
            Case::Langmuir | Case::Thermal => 0.1,
            Case::TwoStream => {
                let gamma = momentum.hypot(1.0);
                let fastest_k = (3.0 / 8.0 / gamma.powi(3)).sqrt() / (momentum / gamma);
                TAU / fastest_k / f64::from(grid[0])
            }
        };
        let courant = dx / SQRT_2;
        let dt = problem.dt.unwrap_or(f64::min(0.95 * courant, 0.1));
        if dt >= courant {
            return Err(Error::new(
                format!(
                    "the time step {dt} breaks the Courant condition: cells of {dx:.6} c/ωp need \
                     one below {courant:.6}"
                ),
                "pass a smaller --dt, or leave it out",
            ));
        }
        if problem.case == Case::TwoStream && !problem.per_cell.is_multiple_of(2) {
            return Err(Error::new(
                format!(
                    "--per-cell {} cannot be split into two equal beams",
                    problem.per_cell
                ),
                "pass an even number",
            ));
        }
        let setup = Self {
            case: problem.case,
            momentum,
            grid,
            ranks: ranks.map_or([1, started as u32], |ranks| [ranks[0], ranks[1]]),
            per_cell: problem.per_cell,
            dx: dx as f32,
            dt: dt as f32,
        };
        setup.check_ranks(started)?;
        Ok(setup)
    }

    fn check_ranks(&self, started: usize) -> Result<()> {
        let ([nx, ny], [x, y], needed) = (self.grid, self.ranks, self.rank_count());
        if needed != started && guarded() {
            return Err(Error::new(
                format!(
                    "wrong number of MPI ranks: -d {x} {y} needs {needed}, and the job has \
                     {started}"
                ),
                format!(
                    "start it with mpiexec -n {needed}, or pass a -d whose product is {started}"
                ),
            ));
        }
        let least = 2 * GHOSTS as u32;
        if nx / x < least || ny / y < least {
            return Err(Error::new(
                format!("-g {nx} {ny} is too small for {x} × {y} ranks"),
                format!("give each rank at least {least} × {least} cells"),
            ));
        }
        let cells = u64::from(nx.div_ceil(x)) * u64::from(ny.div_ceil(y));
        let particles = cells * u64::from(self.per_cell);
        if cells > MOST_CELLS || particles > MOST_PARTICLES {
            return Err(Error::new(
                format!(
                    "{cells} cells with {particles} electrons are too many for one rank, which \
                     takes {MOST_CELLS} and {MOST_PARTICLES}"
                ),
                "use more ranks, or a smaller -g or --per-cell",
            ));
        }
        Ok(())
    }

    pub fn rank_count(&self) -> usize {
        self.ranks[0] as usize * self.ranks[1] as usize
    }

    pub fn cells(&self) -> u64 {
        u64::from(self.grid[0]) * u64::from(self.grid[1])
    }

    pub fn time(&self, step: u64) -> f64 {
        step as f64 * f64::from(self.dt)
    }

    pub fn start(&self) -> Start {
        let u = self.momentum as f32;
        let (beams, wave, spread) = match self.case {
            Case::Langmuir => (0.0, u, 0.0),
            Case::TwoStream => (u, 1e-4 * u, 0.0),
            Case::Thermal => (0.0, 0.0, u),
        };
        Start {
            beams,
            wave,
            spread,
        }
    }

    pub fn domain(&self, rank: usize) -> Domain {
        let place = self.place(rank);
        let edge = |axis: usize, n: u32| self.grid[axis] * n / self.ranks[axis];
        Domain {
            cells: [0, 1].map(|axis| edge(axis, place[axis] + 1) - edge(axis, place[axis])),
            origin: [0, 1].map(|axis| edge(axis, place[axis])),
            box_cells: self.grid,
            per_cell: self.per_cell,
            dt: self.dt,
            dx: self.dx,
        }
    }

    /// The ranks below and above on an axis, unless this one has it to itself.
    pub fn neighbours(&self, rank: usize, axis: usize) -> Option<[usize; 2]> {
        let count = self.ranks[axis];
        let at = |offset| {
            let mut place = self.place(rank);
            place[axis] = (place[axis] + offset) % count;
            (place[1] * self.ranks[0] + place[0]) as usize
        };
        (count > 1).then(|| [at(count - 1), at(1)])
    }

    fn place(&self, rank: usize) -> [u32; 2] {
        [rank as u32 % self.ranks[0], rank as u32 / self.ranks[0]]
    }
}

/// The flags that give this set-up.
impl Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            grid: [nx, ny],
            ranks: [x, y],
            per_cell,
            dt,
            ..
        } = self;
        let case = match self.case {
            Case::Langmuir => "langmuir",
            Case::TwoStream => "two-stream",
            Case::Thermal => "thermal",
        };
        let momentum = self.momentum;
        write!(
            f,
            "--case {case} -g {nx} {ny} -d {x} {y} --per-cell {per_cell} "
        )?;
        write!(f, "--momentum {momentum} --dt {dt}")
    }
}
