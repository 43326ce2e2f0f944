//! The fields of `--query-gpu` and `--query-compute-apps`, as CSV.

use std::time::{SystemTime, UNIX_EPOCH};

use shakedown_cuda::machine;
use shakedown_nvml::{Card, Memory, Process, idle};

use crate::Failure;
use crate::table::{local_time, mib};

#[derive(Clone, Copy)]
pub struct Format {
    pub header: bool,
    units: bool,
}

impl Default for Format {
    fn default() -> Self {
        Self {
            header: true,
            units: true,
        }
    }
}

impl Format {
    pub fn parse(list: &str) -> Result<Self, Failure> {
        let mut format = Self::default();
        for word in list.split(',').map(str::trim) {
            match word {
                "csv" => {}
                "noheader" => format.header = false,
                "nounits" => format.units = false,
                _ => {
                    return Err(Failure::usage(format!(
                        "\"{word}\" is not a valid format option."
                    )));
                }
            }
        }
        Ok(format)
    }
}

/// A field's names, of which the header shows the first, its unit, and how to read it.
type Field<Read> = (&'static str, &'static str, Read);
type OfCard = fn(&Card) -> String;
type OfProcess = fn(&Card, &Process) -> String;

const NOT_AVAILABLE: &str = "[N/A]";

#[rustfmt::skip]
const OF_CARDS: &[Field<OfCard>] = &[
    ("timestamp", "", |_| timestamp()),
    ("driver_version", "", |card| card.node.driver_version().into()),
    ("count", "", |card| card.node.count().to_string()),
    ("index", "", |card| card.index.to_string()),
    ("name gpu_name", "", |_| machine::NAME.into()),
    ("uuid gpu_uuid", "", |card| card.uuid()),
    ("serial gpu_serial", "", |_| NOT_AVAILABLE.into()),
    ("vbios_version", "", |_| NOT_AVAILABLE.into()),
    ("pci.bus_id gpu_bus_id", "", |card| card.pci_id()),
    ("pci.domain", "", |_| "0x0000".into()),
    ("pci.bus", "", |card| format!("{:#04X}", machine::pci_bus(card.index))),
    ("pci.device", "", |_| "0x00".into()),
    ("pcie.link.gen.current", "", |_| NOT_AVAILABLE.into()),
    ("pcie.link.gen.max", "", |_| NOT_AVAILABLE.into()),
    ("pcie.link.width.current", "", |_| NOT_AVAILABLE.into()),
    ("pcie.link.width.max", "", |_| NOT_AVAILABLE.into()),
    ("compute_cap", "", |card| format!("{}.{}", card.capability().0, card.capability().1)),
    ("compute_mode", "", |card| if card.is_exclusive() { "Exclusive_Process" } else { "Default" }.into()),
    ("persistence_mode", "", |_| "Enabled".into()),
    ("display_mode", "", |_| "Disabled".into()),
    ("display_active", "", |_| "Disabled".into()),
    ("mig.mode.current", "", mig_mode),
    ("mig.mode.pending", "", mig_mode),
    ("memory.total", "MiB", |card| memory(card, |it| it.total)),
    ("memory.reserved", "MiB", |card| memory(card, |_| 0)),
    ("memory.used", "MiB", |card| memory(card, |it| it.used)),
    ("memory.free", "MiB", |card| memory(card, |it| it.free)),
    ("ecc.mode.current", "", |_| "Enabled".into()),
    ("ecc.mode.pending", "", |_| "Enabled".into()),
    ("ecc.errors.corrected.volatile.total", "", |_| "0".into()),
    ("ecc.errors.corrected.aggregate.total", "", |_| "0".into()),
    ("ecc.errors.uncorrected.volatile.total", "", |card| card.uncorrected_errors().to_string()),
    ("ecc.errors.uncorrected.aggregate.total", "", |card| card.uncorrected_errors().to_string()),
    ("pstate", "", |_| "P0".into()),
    ("fan.speed", "%", |_| NOT_AVAILABLE.into()),
    ("utilization.gpu", "%", percent_busy),
    ("utilization.memory", "%", percent_busy),
    ("temperature.gpu", "", |_| idle::CELSIUS.to_string()),
    ("temperature.memory", "", |_| idle::CELSIUS.to_string()),
    ("power.draw", "W", |_| format!("{}.00", idle::WATTS)),
    ("power.limit", "W", watt_limit),
    ("power.default_limit", "W", watt_limit),
    ("power.max_limit", "W", watt_limit),
    ("enforced.power.limit", "W", watt_limit),
    ("clocks.current.graphics clocks.gr", "MHz", clock),
    ("clocks.current.sm clocks.sm", "MHz", clock),
    ("clocks.current.memory clocks.mem", "MHz", clock),
    ("clocks.max.graphics clocks.max.gr", "MHz", clock),
    ("clocks.max.sm", "MHz", clock),
    ("clocks.max.memory clocks.max.mem", "MHz", clock),
];

#[rustfmt::skip]
const OF_PROCESSES: &[Field<OfProcess>] = &[
    ("timestamp", "", |_, _| timestamp()),
    ("gpu_name", "", |_, _| machine::NAME.into()),
    ("gpu_bus_id", "", |card, _| card.pci_id()),
    ("gpu_serial", "", |_, _| NOT_AVAILABLE.into()),
    ("gpu_uuid", "", |card, _| card.uuid()),
    ("pid", "", |_, process| process.pid.to_string()),
    ("process_name name", "", |_, _| Process::OTHER_JOBS_NAME.into()),
    ("used_gpu_memory used_memory", "MiB", |_, process| mib(process.bytes)),
];

fn mig_mode(card: &Card) -> String {
    card.instance().map_or(NOT_AVAILABLE, |_| "Enabled").into()
}

fn memory(card: &Card, part: fn(Memory) -> u64) -> String {
    (card.readable_memory()).map_or_else(|error| format!("[{error}]"), |it| mib(part(it)))
}

fn percent_busy(card: &Card) -> String {
    (card.percent_busy()).map_or(NOT_AVAILABLE.into(), |it| it.to_string())
}

fn watt_limit(_: &Card) -> String {
    format!("{}.00", idle::WATT_LIMIT)
}

fn clock(_: &Card) -> String {
    machine::CLOCK_MHZ.to_string()
}

fn timestamp() -> String {
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default();
    format!(
        "{}.{:03}",
        local_time(c"%Y/%m/%d %H:%M:%S"),
        now.subsec_millis()
    )
}

pub fn cards(cards: &[Card], names: &str, format: Format) -> Result<String, Failure> {
    csv(cards, OF_CARDS, names, format, |read, card| read(card))
}

pub fn processes(cards: &[Card], names: &str, format: Format) -> Result<String, Failure> {
    let rows = cards
        .iter()
        .flat_map(|card| card.processes().into_iter().map(move |it| (card, it)));
    csv(
        &Vec::from_iter(rows),
        OF_PROCESSES,
        names,
        format,
        |read, (card, process)| read(card, process),
    )
}

fn csv<Row, Read>(
    rows: &[Row],
    known: &[Field<Read>],
    names: &str,
    format: Format,
    read: impl Fn(&Read, &Row) -> String,
) -> Result<String, Failure> {
    let find = |name: &str| {
        let field = known
            .iter()
            .find(|(names, ..)| names.split(' ').any(|it| it == name));
        field.ok_or_else(|| Failure::lacks(&format!("field \"{name}\"")))
    };
    let fields: Vec<_> = names
        .split(',')
        .map(str::trim)
        .map(find)
        .collect::<Result<_, _>>()?;
    let line = |cell: &dyn Fn(&Field<Read>) -> String| {
        Vec::from_iter(fields.iter().map(|field| cell(field))).join(", ") + "\n"
    };
    let mut text = String::new();
    if format.header {
        text += &line(
            &|&(names, unit, _)| match (names.split(' ').next().unwrap_or(names), unit) {
                (name, "") => name.into(),
                (name, unit) => format!("{name} [{unit}]"),
            },
        );
    }
    for row in rows {
        text += &line(&|(_, unit, field)| match read(field, row) {
            value if !format.units || unit.is_empty() || value.starts_with('[') => value,
            value => format!("{value} {unit}"),
        });
    }
    Ok(text)
}
