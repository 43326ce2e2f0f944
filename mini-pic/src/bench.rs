//! Times the tuned push, the plain one and a copy, in turns on the same thermal plasma.

use std::time::Instant;

use mini_common::{Error, Result, say};

use crate::cli::{Bench, Problem};
use crate::device::{PARTICLE_BYTES, Simulation};
use crate::setup::{Case, Setup};
use crate::world::World;

pub fn bench(args: &Bench, world: &World) -> Result<()> {
    if world.size() > 1 {
        return Err(Error::new(
            "bench times one GPU",
            "start it without a launcher",
        ));
    }
    let problem = Problem {
        case: Case::Thermal,
        grid: args.grid.clone(),
        domains: None,
        per_cell: args.per_cell,
        momentum: None,
        dt: None,
    };
    let setup = Setup::new(&problem, 1)?;
    let simulation = &mut Simulation::new(&setup, &args.gpu, world)?;
    simulation.create(&setup)?;
    for _ in 0..args.warm_up {
        simulation.advance_particles(drop)?;
        simulation.advance_fields()?;
    }
    compare_kernels(simulation, setup.per_cell)?;

    let (gpu, particles) = (simulation.gpu(), simulation.particle_count() as usize);
    let source = gpu.zeros::<u8>("the copy", particles * PARTICLE_BYTES)?;
    let mut target = gpu.zeros::<u8>("the copy", source.len())?;
    let mut copy = |simulation: &mut Simulation| {
        let gpu = simulation.gpu();
        gpu.call("copy memory", || {
            gpu.stream().memcpy_dtod(&source, &mut target)
        })
    };
    let mut times = [const { Vec::new() }; 4];
    for _ in 0..args.steps {
        times[0].push(time(simulation, &mut copy)?);
        times[1].push(time(simulation, Simulation::rehearse_plainly)?);
        times[2].push(time(simulation, |simulation| {
            simulation.advance_particles(drop)
        })?);
        times[3].push(time(simulation, Simulation::advance_fields)?);
    }
    let [copy, plain, tuned, fields] = times.map(|mut seconds| {
        seconds.sort_by(f64::total_cmp);
        seconds[seconds.len() / 2]
    });

    // Each of the three reads and writes every particle's bytes once.
    let bandwidth = |seconds: f64| 2e-9 * source.len() as f64 / seconds;
    let (gpu, steps) = (simulation.gpu().name()?, args.steps);
    say!("{particles} electrons on {gpu}; medians of {steps} steps")?;
    say!("{:22}{:>10}{:>12}{:>10}", "", "ms", "pushes/s", "GB/s")?;
    for (name, seconds) in [("tuned push and sort", tuned), ("plain push", plain)] {
        let rate = particles as f64 / seconds;
        say!(
            "{name:22}{:10.3}{rate:12.3e}{:10.1}",
            1e3 * seconds,
            bandwidth(seconds)
        )?;
    }
    say!("{:22}{:10.3}{:22.1}", "copy", 1e3 * copy, bandwidth(copy))?;
    say!("{:22}{:10.3}", "field update", 1e3 * fields)?;
    let (speed_up, share) = (plain / tuned, 100.0 * copy / tuned);
    say!("tuned: {speed_up:.2} times the plain kernel, {share:.1}% of the copy bandwidth")
}

fn time<'a>(
    simulation: &mut Simulation<'a>,
    work: impl FnOnce(&mut Simulation<'a>) -> Result<()>,
) -> Result<f64> {
    simulation.gpu().wait("prepare a timing")?;
    let start = Instant::now();
    work(simulation)?;
    simulation.gpu().wait("run the benchmark")?;
    Ok(start.elapsed().as_secs_f64())
}

/// Takes one step, in which both kernels must deposit the same currents.
fn compare_kernels(simulation: &mut Simulation, per_cell: u32) -> Result<()> {
    simulation.rehearse_plainly()?;
    let plain = simulation.currents()?;
    simulation.advance_particles(drop)?;
    let tuned = simulation.currents()?;
    // The compiler may fuse their arithmetic differently, which moves a flux by a unit or so.
    let rounding = 16 * u64::from(per_cell);
    if plain
        .iter()
        .zip(&tuned)
        .any(|(plain, tuned)| plain.abs_diff(*tuned) > rounding)
    {
        return Err(Error::new(
            "the tuned and the plain kernel deposit different currents",
            "try another GPU; if it happens there too, report it as a bug",
        ));
    }
    simulation.advance_fields()
}
