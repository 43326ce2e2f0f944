//! The virtual machine's cards, as the environment describes them. The driver and NVML both show
//! these.

use std::env;

const MAX_DEVICES: u32 = 64;
const MAX_MEMORY: u64 = 1 << 40;

/// Programs that size their pools by the card need 2.5 GiB, and some fill as much of the host's
/// memory, so a larger card would slow them down.
pub const DEFAULT_MEMORY: u64 = 3 << 30;

/// The CUDA version of the driver: 13000 is 13.0.
pub const VERSION: i32 = 13000;
pub const NAME: &str = "Virtual GPU";
/// The cores and the memory have the same clock.
pub const CLOCK_MHZ: u32 = 1000;
pub const MEMORY_BUS_BITS: u32 = 128;

#[derive(Clone, Copy)]
pub struct Machine {
    pub devices: u32,
    /// Each device has this many bytes.
    pub memory: u64,
    /// 86 for 8.6.
    pub capability: u32,
}

impl Machine {
    pub fn from_environment() -> Result<Self, String> {
        let devices = setting("VGPU_DEVICES", 1, "a count up to 64", |text| {
            text.parse().ok().filter(|&count| count <= MAX_DEVICES)
        })?;
        let memory = setting(
            "VGPU_MEMORY",
            DEFAULT_MEMORY,
            "bytes, up to 1 TiB",
            |text| {
                text.parse()
                    .ok()
                    .filter(|bytes| (1..=MAX_MEMORY).contains(bytes))
            },
        )?;
        let capability = setting("VGPU_CAPABILITY", 86, "a capability such as 8.6", |text| {
            let (major, minor) = text.split_once('.')?;
            let (major, minor) = (major.parse::<u8>().ok()?, minor.parse::<u8>().ok()?);
            (major > 0 && minor < 10).then(|| u32::from(major) * 10 + u32::from(minor))
        })?;
        Ok(Self {
            devices,
            memory,
            capability,
        })
    }
}

fn setting<T>(
    name: &str,
    default: T,
    wanted: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<T, String> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else {
        return Ok(default);
    };
    parse(value.to_string_lossy().trim())
        .ok_or_else(|| format!("{name} is {value:?}, and must be {wanted}"))
}

/// `index` is the card's place in the machine, whatever `CUDA_VISIBLE_DEVICES` says.
pub fn uuid(index: u32) -> [u8; 16] {
    let mut uuid = *b"\0virtual-cuda-gp";
    uuid[0] = 0xa0 + index as u8;
    uuid
}

pub fn uuid_text(index: u32) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(uuid(index)));
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]);
    format!("GPU-{}", groups.join("-"))
}

pub fn pci_bus(index: u32) -> u32 {
    index + 1
}

/// Writes a card's address as `domain:bus:device.function`.
pub fn pci_id(index: u32) -> String {
    format!("0000:{:02X}:00.0", pci_bus(index))
}

/// Reads the bus from such an address, which may lack its domain.
pub fn bus_in(pci_id: &str) -> Option<u32> {
    u32::from_str_radix(pci_id.rsplit(':').nth(1)?, 16).ok()
}
