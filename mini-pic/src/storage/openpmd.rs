//! Dumps in openPMD 1.1.0 with the ED-PIC extension: one HDF5 file for each step.

use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytemuck::{cast_ref, cast_slice};
use mini_common::Result;

use super::hdf5::Value::{F64, F64s, Text, Texts, U32, U64s};
use super::hdf5::{Attribute, Metadata, Object, Type};
use super::shared_file::{Locking, SharedFile, Writer};
use super::{Disk, Gathered};
use crate::device::{COMPONENTS, Domain, GHOSTS};
use crate::world::World;

// SI values. The run holds for any density; the files say that it is this one.
const DENSITY: f64 = 1e24;
const LIGHT: f64 = 299_792_458.0;
const CHARGE: f64 = 1.602_176_634e-19;
const MASS: f64 = 9.109_383_713_9e-31;
const PERMITTIVITY: f64 = 8.854_187_818_8e-12;

const AXES: [&str; 3] = ["x", "y", "z"];
/// The 32-bit words of a `Loose`: two of the cell, two of the offset, three of the momentum.
const PARTICLE_WORDS: usize = 7;
/// The arrays follow the superblock: the field components, and then the particles' words.
const ARRAYS: u64 = 4096;

pub struct Series<'a> {
    pub disk: &'a Disk,
    pub world: &'a World,
    pub folder: &'a Path,
}

impl Series<'_> {
    pub fn probe(&self, step: u64) -> Result<()> {
        self.file(step).probe()
    }

    pub fn write(&self, step: u64, state: &Arc<Gathered>) -> Result<PathBuf> {
        let (file, is_root) = (self.file(step), self.world.is_root());
        let dump = Dump {
            state: state.clone(),
            step,
        };
        let part = move |writer: &mut Writer| {
            dump.write_arrays(writer)?;
            for (offset, bytes) in is_root.then(|| dump.describe()).iter().flatten() {
                writer.write_at(*offset, bytes)?;
            }
            Ok(())
        };
        file.write((!state.snapshots.is_empty()).then_some(part))?;
        Ok(file.path)
    }

    fn file(&self, step: u64) -> SharedFile<'_> {
        SharedFile {
            disk: self.disk,
            world: self.world,
            what: "output",
            path: self.folder.join(format!("data_{step}.h5")),
            locking: Locking::for_hdf5(),
        }
    }
}

struct Dump {
    state: Arc<Gathered>,
    step: u64,
}

impl Dump {
    fn mesh_address(&self, component: usize) -> u64 {
        ARRAYS + 4 * component as u64 * self.state.setup.cells()
    }

    fn particle_address(&self, word: usize) -> u64 {
        self.mesh_address(COMPONENTS) + 4 * word as u64 * self.particles()
    }

    fn particles(&self) -> u64 {
        self.state.counts.iter().sum()
    }

    /// Writes this aggregator's share in the file's order, so that the writes are long.
    fn write_arrays(&self, writer: &mut Writer) -> io::Result<()> {
        let Gathered {
            setup,
            counts,
            snapshots,
        } = &*self.state;
        let mut rows = Vec::new();
        for (rank, snapshot) in snapshots {
            let domain = setup.domain(*rank);
            let ([nx, ny], [x0, y0]) = (
                domain.cells.map(|n| n as usize),
                domain.origin.map(u64::from),
            );
            for (component, plane) in snapshot.fields.chunks(domain.plane()).enumerate() {
                for (y, row) in (y0..).zip(plane.chunks(domain.padded(0)).skip(GHOSTS).take(ny)) {
                    let cell = y * u64::from(setup.grid[0]) + x0;
                    rows.push((
                        self.mesh_address(component) + 4 * cell,
                        &row[GHOSTS..][..nx],
                    ));
                }
            }
        }
        rows.sort_unstable_by_key(|&(address, _)| address);
        for (address, row) in rows {
            writer.write_at(address, cast_slice(row))?;
        }

        let before: u64 = counts[..snapshots[0].0].iter().sum();
        for word in 0..PARTICLE_WORDS {
            writer.write_at(self.particle_address(word) + 4 * before, &[])?;
            for particle in snapshots
                .iter()
                .flat_map(|(_, snapshot)| &snapshot.particles)
            {
                writer.append(&cast_ref::<_, [[u8; 4]; PARTICLE_WORDS]>(particle)[word])?;
            }
        }
        Ok(())
    }

    fn describe(&self) -> [(u64, Vec<u8>); 2] {
        let mut file = Metadata::at(self.particle_address(PARTICLE_WORDS));
        let setup = &self.state.setup;
        let (meshes, electrons) = (self.meshes(&mut file), self.electrons(&mut file));
        let particles = file.group(&[("electrons", electrons)], &[]);
        let iteration = file.group(
            &[("meshes", meshes), ("particles", particles)],
            &[
                ("time", F64(setup.time(self.step))),
                ("dt", F64(setup.dt.into())),
                ("timeUnitSI", F64(1.0 / plasma_frequency())),
            ],
        );
        let data = file.group(&[(&self.step.to_string(), iteration)], &[]);
        let root = file.group(
            &[("data", data)],
            &[
                ("openPMD", Text("1.1.0")),
                ("openPMDextension", U32(1)),
                ("basePath", Text("/data/%T/")),
                ("meshesPath", Text("meshes/")),
                ("particlesPath", Text("particles/")),
                ("iterationEncoding", Text("fileBased")),
                ("iterationFormat", Text("data_%T.h5")),
                ("software", Text("mini-pic")),
                ("softwareVersion", Text(env!("CARGO_PKG_VERSION"))),
                ("comment", Text(&setup.to_string())),
            ],
        );
        file.finish(root)
    }

    fn meshes(&self, file: &mut Metadata) -> Object {
        let setup = &self.state.setup;
        let shape = [setup.grid[1], setup.grid[0]].map(u64::from);
        let mut mesh = |first, unit, powers, places: [[f64; 2]; 3]| {
            let components = [0, 1, 2].map(|axis| {
                let about = [("unitSI", F64(unit)), ("position", F64s(&places[axis]))];
                let address = self.mesh_address(first + axis);
                (AXES[axis], file.dataset(Type::F32, &shape, address, &about))
            });
            let about = [
                ("unitDimension", F64s(&dimension(powers))),
                ("timeOffset", F64(0.0)),
                ("geometry", Text("cartesian")),
                ("dataOrder", Text("C")),
                ("axisLabels", Texts(&["y", "x"])),
                ("gridSpacing", F64s(&[setup.dx.into(); 2])),
                ("gridGlobalOffset", F64s(&[0.0; 2])),
                ("gridUnitSI", F64(LIGHT / plasma_frequency())),
                ("fieldSmoothing", Text("none")),
            ];
            file.group(&components, &about)
        };
        let tesla = MASS * plasma_frequency() / CHARGE;
        let e = mesh(
            0,
            tesla * LIGHT,
            [1, 1, -3, -1],
            [[0.0, 0.5], [0.5, 0.0], [0.0, 0.0]],
        );
        let b = mesh(
            3,
            tesla,
            [0, 1, -2, -1],
            [[0.5, 0.0], [0.0, 0.5], [0.5, 0.5]],
        );
        let about = [
            ("fieldSolver", Text("Yee")),
            ("fieldBoundary", Texts(&["periodic"; 4])),
            ("particleBoundary", Texts(&["periodic"; 4])),
            ("currentSmoothing", Text("none")),
            ("chargeCorrection", Text("none")),
        ];
        file.group(&[("E", e), ("B", b)], &about)
    }

    fn electrons(&self, file: &mut Metadata) -> Object {
        let (setup, shape) = (&self.state.setup, [self.particles()]);
        let mut vector = |words: Range<usize>, kind, unit, about: Record| {
            let component = |(word, axis)| {
                let address = self.particle_address(word);
                (
                    axis,
                    file.dataset(kind, &shape, address, &[("unitSI", F64(unit))]),
                )
            };
            let components: Vec<_> = words.zip(AXES).map(component).collect();
            about.group(file, &components, &[])
        };
        let (cell, age) = (self.cell_metres(), -f64::from(setup.dt) / 2.0);
        let length = Record::of([1, 0, 0, 0], 0.0);
        let offset = vector(0..2, Type::U32, cell, length);
        let position = vector(2..4, Type::F32, cell, length);
        let momentum = Record {
            time_offset: age,
            ..Record::of([1, 1, -1, 0], 1.0)
        };
        let momentum = vector(4..7, Type::F32, MASS * LIGHT, momentum);

        let mut constant = |value, about: Record| {
            let own = [
                ("value", F64(value)),
                ("shape", U64s(&shape)),
                ("unitSI", F64(1.0)),
            ];
            about.group(file, &[], &own)
        };
        // The box is taken to be one metre deep.
        let weight = DENSITY * cell * cell / f64::from(setup.per_cell);
        let records = [
            ("positionOffset", offset),
            ("position", position),
            ("momentum", momentum),
            ("charge", constant(-CHARGE, Record::of([0, 0, 1, 1], 1.0))),
            ("mass", constant(MASS, Record::of([0, 1, 0, 0], 1.0))),
            (
                "weighting",
                constant(
                    weight,
                    Record {
                        macro_weighted: 1,
                        ..Record::of([0; 4], 1.0)
                    },
                ),
            ),
            ("particlePatches", self.patches(file)),
        ];
        let about = [
            ("particleShape", F64(1.0)),
            ("currentDeposition", Text("Esirkepov")),
            ("particlePush", Text("Boris")),
            ("particleInterpolation", Text("energyConserving")),
            ("particleSmoothing", Text("none")),
        ];
        file.group(&records, &about)
    }

    /// Which particles lie in which rank's domain.
    fn patches(&self, file: &mut Metadata) -> Object {
        let Gathered { setup, counts, .. } = &*self.state;
        let column = |file: &mut Metadata, unit, value: &dyn Fn(usize) -> u64| {
            let values: Vec<_> = (0..counts.len()).map(value).collect();
            let address = file.store(cast_slice(&values));
            file.dataset(
                Type::U64,
                &[values.len() as u64],
                address,
                &[("unitSI", F64(unit))],
            )
        };
        let mut corner = |cells: fn(Domain) -> [u32; 2]| {
            let components = [0, 1].map(|axis| {
                let value = |rank| cells(setup.domain(rank))[axis].into();
                (AXES[axis], column(file, self.cell_metres(), &value))
            });
            file.group(
                &components,
                &[("unitDimension", F64s(&dimension([1, 0, 0, 0])))],
            )
        };
        let records = [
            ("offset", corner(|domain| domain.origin)),
            ("extent", corner(|domain| domain.cells)),
            ("numParticles", column(file, 1.0, &|rank| counts[rank])),
            (
                "numParticlesOffset",
                column(file, 1.0, &|rank| counts[..rank].iter().sum()),
            ),
        ];
        file.group(&records, &[])
    }

    fn cell_metres(&self) -> f64 {
        f64::from(self.state.setup.dx) * LIGHT / plasma_frequency()
    }
}

/// What openPMD asks of every particle record.
#[derive(Clone, Copy)]
struct Record {
    powers: [i8; 4],
    weighting_power: f64,
    macro_weighted: u32,
    time_offset: f64,
}

impl Record {
    fn of(powers: [i8; 4], weighting_power: f64) -> Self {
        Self {
            powers,
            weighting_power,
            macro_weighted: 0,
            time_offset: 0.0,
        }
    }

    fn group(
        self,
        file: &mut Metadata,
        components: &[(&str, Object)],
        own: &[Attribute],
    ) -> Object {
        let about = [
            ("unitDimension", F64s(&dimension(self.powers))),
            ("timeOffset", F64(self.time_offset)),
            ("macroWeighted", U32(self.macro_weighted)),
            ("weightingPower", F64(self.weighting_power)),
        ];
        file.group(components, &[&about, own].concat())
    }
}

/// All seven powers, from those of length, mass, time and current.
fn dimension([length, mass, time, current]: [i8; 4]) -> [f64; 7] {
    [length, mass, time, current, 0, 0, 0].map(f64::from)
}

fn plasma_frequency() -> f64 {
    CHARGE * (DENSITY / (PERMITTIVITY * MASS)).sqrt()
}
