//! The virtual machine's cards, as the environment describes them. The driver and NVML both show
//! these.

use std::env;
use std::sync::LazyLock;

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

pub const VISIBLE_DEVICES: &str = "CUDA_VISIBLE_DEVICES";
/// The variable that puts the cards in MIG mode.
pub const MIG_MODE: &str = "VGPU_MIG";

#[derive(Clone, Copy)]
pub struct Machine {
    pub devices: u32,
    /// Each device has this many bytes.
    pub memory: u64,
    /// 86 for 8.6.
    pub capability: u32,
    /// Each card is in MIG mode, with one instance that has all of it.
    pub mig: bool,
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
        let mig = setting(MIG_MODE, false, "0 or 1", |text| {
            matches!(text, "0" | "1").then_some(text == "1")
        })?;
        Ok(Self {
            devices,
            memory,
            capability,
            mig,
        })
    }
}

/// Whether a launch waits for its kernel. A driver reads the variable once.
pub fn launches_block() -> bool {
    static BLOCK: LazyLock<bool> =
        LazyLock::new(|| env::var_os("CUDA_LAUNCH_BLOCKING").is_some_and(|value| value == "1"));
    *BLOCK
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

/// The UUID of a card, or with `mig` of its instance. `index` is the card's place in the machine,
/// whatever `CUDA_VISIBLE_DEVICES` says.
pub fn uuid(index: u32, mig: bool) -> [u8; 16] {
    let mut uuid = *[b"\0virtual-cuda-gp", b"\0mig-of-cuda-gpu"][usize::from(mig)];
    uuid[0] = 0xa0 + index as u8;
    uuid
}

/// The card that has this UUID of its own, if it is a virtual one.
pub fn card_with(card_uuid: [u8; 16]) -> Option<u32> {
    (0..MAX_DEVICES).find(|&index| uuid(index, false) == card_uuid)
}

pub fn uuid_text(index: u32, mig: bool) -> String {
    spell_uuid(uuid(index, mig), mig)
}

/// Writes any device's UUID as `nvidia-smi -L` does.
pub fn spell_uuid(uuid: [u8; 16], mig: bool) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(uuid));
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]);
    format!("{}-{}", if mig { "MIG" } else { "GPU" }, groups.join("-"))
}

/// The card behind each ordinal. `list` is `CUDA_VISIBLE_DEVICES`, which ends at the first entry
/// that names no single device.
pub fn visible(list: Option<&str>, count: u32, mig: bool) -> Vec<u32> {
    let find = |entry: &str| {
        let is_instance = mig && entry.starts_with("MIG-");
        if is_instance || entry.starts_with("GPU-") {
            let is_named = |&index: &u32| uuid_text(index, is_instance).starts_with(entry);
            let mut matches = (0..count).filter(is_named);
            return matches.next().filter(|_| matches.next().is_none());
        }
        let digits = entry.split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse().ok().filter(|&index| index < count)
    };
    match list {
        Some(list) => list.split(',').map(str::trim).map_while(find).collect(),
        None => (0..count).collect(),
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn visible_devices_follow_the_list() {
        let visible = |list: &str| visible(Some(list), 3, false);
        assert!(visible("").is_empty());
        assert_eq!(visible("2,0"), [2, 0]);
        assert_eq!(visible("1,7,0"), [1]);
        assert_eq!(visible("0,-1,1"), [0]);
        assert_eq!(visible(&uuid_text(2, false)[..8]), [2]);
        assert_eq!(visible(&format!("{},0", uuid_text(1, false))), [1, 0]);
        assert!(visible("GPU-").is_empty(), "the prefix is ambiguous");
    }

    #[test]
    fn an_instance_has_a_name_only_in_mig_mode() {
        let list = format!("{},{}", uuid_text(2, true), uuid_text(0, false));
        assert_eq!(visible(Some(&list), 3, true), [2, 0]);
        assert!(visible(Some(&list), 3, false).is_empty());
    }
}
