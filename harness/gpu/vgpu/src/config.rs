//! The virtual machine, as the environment describes it.

use std::env;

use crate::device;

const MAX_DEVICES: u32 = 64;
const MAX_MEMORY: u64 = 1 << 40;

pub struct Config {
    /// The index in the machine of the device behind each ordinal.
    pub visible: Vec<u32>,
    pub memory: u64,
    /// 86 for 8.6.
    pub capability: u32,
}

impl Config {
    pub fn from_environment() -> Result<Self, String> {
        let count = setting("VGPU_DEVICES", 1, "a count up to 64", |text| {
            text.parse().ok().filter(|&count| count <= MAX_DEVICES)
        })?;
        let memory = setting("VGPU_MEMORY", 1 << 30, "bytes, up to 1 TiB", |text| {
            text.parse()
                .ok()
                .filter(|bytes| (1..=MAX_MEMORY).contains(bytes))
        })?;
        let capability = setting("VGPU_CAPABILITY", 86, "a capability such as 8.6", |text| {
            let (major, minor) = text.split_once('.')?;
            let (major, minor) = (major.parse::<u8>().ok()?, minor.parse::<u8>().ok()?);
            (major > 0 && minor < 10).then(|| u32::from(major) * 10 + u32::from(minor))
        })?;
        let visible = match env::var_os("CUDA_VISIBLE_DEVICES") {
            Some(list) => visible(&list.to_string_lossy(), count),
            None => (0..count).collect(),
        };
        Ok(Self {
            visible,
            memory,
            capability,
        })
    }

    /// Naming a device twice makes the driver refuse to start.
    pub fn repeats_a_device(&self) -> bool {
        (1..self.visible.len()).any(|at| self.visible[..at].contains(&self.visible[at]))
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

/// Reads `CUDA_VISIBLE_DEVICES`, which ends at the first entry that names no single device.
fn visible(list: &str, count: u32) -> Vec<u32> {
    let find = |entry: &str| {
        if entry.starts_with("GPU-") {
            let mut matches = (0..count).filter(|&index| uuid_text(index).starts_with(entry));
            return matches.next().filter(|_| matches.next().is_none());
        }
        let digits = entry.split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse().ok().filter(|&index| index < count)
    };
    list.split(',').map(str::trim).map_while(find).collect()
}

fn uuid_text(index: u32) -> String {
    let hex = format!("{:032x}", u128::from_be_bytes(device::uuid(index)));
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &hex[group]);
    format!("GPU-{}", groups.join("-"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn visible_devices_follow_the_list() {
        assert!(visible("", 3).is_empty());
        assert_eq!(visible("2,0", 3), [2, 0]);
        assert_eq!(visible("1,7,0", 3), [1]);
        assert_eq!(visible("0,-1,1", 3), [0]);
        assert_eq!(visible(&uuid_text(2)[..8], 3), [2]);
        assert_eq!(visible(&format!("{},0", uuid_text(1)), 3), [1, 0]);
        assert!(visible("GPU-", 3).is_empty(), "the prefix is ambiguous");
    }
}
