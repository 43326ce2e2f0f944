//! The part of the virtual machine that a process is given.

use std::env;

use shakedown_cuda::machine::{Machine, uuid_text};

pub struct Config {
    pub machine: Machine,
    /// The index in the machine of the device behind each ordinal.
    pub visible: Vec<u32>,
}

impl Config {
    pub fn from_environment() -> Result<Self, String> {
        let machine = Machine::from_environment()?;
        let visible = match env::var_os("CUDA_VISIBLE_DEVICES") {
            Some(list) => visible(&list.to_string_lossy(), machine.devices),
            None => (0..machine.devices).collect(),
        };
        Ok(Self { machine, visible })
    }

    /// Naming a device twice makes the driver refuse to start.
    pub fn repeats_a_device(&self) -> bool {
        (1..self.visible.len()).any(|at| self.visible[..at].contains(&self.visible[at]))
    }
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
