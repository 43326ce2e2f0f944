use std::f64::consts::PI;

use crate::{dumps, mini_pic};

struct Sample {
    time: f64,
    electric: f64,
    total: f64,
}

/// A run's energy history, and its residual of Gauss's law at the end.
fn simulate(flags: &str) -> (Vec<Sample>, f64) {
    let pic = mini_pic();
    let log = pic.succeed(&format!("mini-pic {flags} --history energy.csv"));
    let sample = |row: &str| {
        let numbers: Vec<f64> = row.split(',').map(|cell| cell.parse().unwrap()).collect();
        Sample {
            time: numbers[1],
            electric: numbers[3],
            total: numbers[5],
        }
    };
    let history = pic
        .succeed("cat energy.csv")
        .lines()
        .skip(1)
        .map(sample)
        .collect();
    let residual = log.split_once("Gauss's law within ").unwrap().1;
    (history, residual.trim().parse().unwrap())
}

#[test]
fn a_langmuir_wave_has_the_plasma_frequency() {
    let (history, _) = simulate("--case langmuir -g 32 4 --per-cell 4 -s 200 --report-every 1");
    // The field's energy passes half of the total four times a period.
    let excess = |sample: &Sample| sample.electric - sample.total / 2.0;
    let crossings: Vec<f64> = history
        .array_windows()
        .filter(|[a, b]| excess(a) * excess(b) < 0.0)
        .map(|[a, b]| a.time + (b.time - a.time) * excess(a) / (excess(a) - excess(b)))
        .collect();
    let frequency = 4.0 * PI / (crossings[8] - crossings[0]);
    println!("frequency {frequency}");
    assert!((frequency - 1.0).abs() < 0.01, "{frequency}");
}

#[test]
fn two_beams_are_unstable_at_the_cold_rate() {
    let (history, _) = simulate("--case two-stream -g 32 4 --per-cell 4 -s 1500");
    // Least squares, from when the growing wave leads until electrons are trapped.
    let linear = |sample: &&Sample| (1e-5..1e-2).contains(&(sample.electric / sample.total));
    let fitted: Vec<_> = history.iter().filter(linear).collect();
    let middle = fitted.iter().map(|s| s.time).sum::<f64>() / fitted.len() as f64;
    let moment = |of: fn(&Sample) -> f64| {
        fitted
            .iter()
            .map(|s| (s.time - middle) * of(s))
            .sum::<f64>()
    };
    let rate = moment(|s| s.electric.sqrt().ln()) / moment(|s| s.time);
    println!("growth rate {rate}");
    assert!((rate / 0.3536 - 1.0).abs() < 0.05, "{rate}");
}

#[test]
fn a_thermal_plasma_keeps_its_energy_and_charge() {
    let (history, residual) = simulate("-g 20 18 -s 500");
    let change = |sample: &Sample| (sample.total / history[0].total - 1.0).abs();
    let drift = history.iter().map(change).fold(0.0, f64::max);
    println!("drift {drift}, residual {residual}");
    assert!(drift < 0.01, "{drift}");
    // 3/2 u² at u = 0.1, to the noise of 2880 electrons.
    assert!((history[0].total / 0.015 - 1.0).abs() < 0.05);
    // It starts at zero, and each step adds a rounding error of either sign.
    assert!(
        residual < 4.0 * f64::from(f32::EPSILON) * 500_f64.sqrt(),
        "{residual}"
    );
}

#[test]
fn a_relativistic_step_matches_a_reference_in_si_units() {
    let pic = mini_pic();
    pic.succeed("mini-pic -g 20 18 --momentum 1 -s 21 -o out --output-from 20");
    pic.succeed(&dumps("follows out/data_20.h5 out/data_21.h5"));
}

/// `bench` fails if their currents differ.
#[test]
fn the_tuned_kernel_agrees_with_the_plain_one() {
    let report = mini_pic().succeed("mini-pic bench -g 20 18 --per-cell 8 --warm-up 10 -s 1");
    assert!(report.starts_with("2880 electrons on "), "{report}");
    assert!(report.contains("times the plain kernel"), "{report}");
}

/// So many fast electrons cross each face that a tile's 32-bit sums carry.
#[test]
fn dense_currents_conserve_charge() {
    let (_, residual) = simulate("--case langmuir -g 4 4 --per-cell 1024 --momentum 1 -s 3");
    assert!(residual < 1e-5, "{residual}");
}

/// The wave breaks and piles the electrons into the middle tiles, whose bins must grow.
#[test]
fn crowded_tiles_lose_no_particles() {
    let (_, residual) = simulate("--case langmuir -g 64 4 --per-cell 4 --momentum 2 -s 40");
    assert!(residual < 1e-4, "{residual}");
}

#[test]
fn no_kernel_spills_registers_on_hopper() {
    let log = mini_pic().succeed(
        "mini-pic --precompile 90 --cache-dir cache && ptxas -v -arch=sm_90 cache/*.ptx 2>&1",
    );
    let frames: Vec<_> = log.lines().filter(|line| line.contains("spill")).collect();
    assert!(log.contains("'push'") && !frames.is_empty(), "{log}");
    for frame in frames {
        assert_eq!(
            frame.trim(),
            "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"
        );
    }
}
