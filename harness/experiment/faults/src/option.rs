//! The options that faults take, and how their values are read.

use std::time::Duration;

use nix::errno::Errno;
use nix::sys::signal::Signal;

use crate::{Fault, cuda, units};

#[derive(Clone, Copy, Debug)]
pub struct OptionSpec {
    pub name: &'static str,
    pub kind: Kind,
    pub presence: Presence,
    pub help: &'static str,
    pub(crate) check: Check,
}

/// Says why an option that was given does not go with the fault's other options.
type Check = fn(&Fault) -> Result<(), &'static str>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Required,
    Optional,
    /// The default, as a user would write it.
    Default(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Kept as written until a run gives `~` and the variables their meaning.
    Path,
    Text,
    /// The name of a system call.
    Syscall,
    /// The name of a driver call, with or without a suffix such as `_v2`.
    DriverCall,
    Choice(&'static [&'static str]),
    Flag,
    /// A whole number, no less than this.
    AtLeast(u32),
    Size,
    SizeOrPercent,
    Time,
    TimeOrForever,
    Signal,
    Errno,
    CudaCode,
    CudaVersion,
}

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Value {
    Text(String),
    Flag(bool),
    Number(u64),
    Percent(f64),
    Time(Duration),
    Forever,
}

pub(crate) const fn option(
    name: &'static str,
    kind: Kind,
    presence: Presence,
    help: &'static str,
) -> OptionSpec {
    OptionSpec {
        name,
        kind,
        presence,
        help,
        check: |_| Ok(()),
    }
}

impl OptionSpec {
    pub(crate) const fn checked_by(self, check: Check) -> Self {
        Self { check, ..self }
    }
}

impl Kind {
    /// Reads a value, or says what is wrong with it.
    pub fn parse(self, text: &str) -> Result<Value, String> {
        let invalid = || format!("`{text}` is not {}", self.describe());
        let number =
            |number: Option<u32>| number.map(|n| Value::Number(n.into())).ok_or_else(invalid);
        match self {
            Self::Path | Self::Text if text.is_empty() => Err("this value is empty".into()),
            Self::Choice(choices) if !choices.contains(&text) => Err(invalid()),
            Self::Syscall if crate::calls_named(text).is_none() => Err(format!(
                "`{text}` is not a system call\n`strace` shows the names: `openat`, `fsync`"
            )),
            Self::Path | Self::Text | Self::Syscall | Self::Choice(_) => {
                Ok(Value::Text(text.into()))
            }
            Self::DriverCall => cuda::parse_call(text)
                .map(|call| Value::Text(call.into()))
                .ok_or_else(invalid),
            Self::Flag => match text.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" => Ok(Value::Flag(true)),
                "false" | "no" | "off" => Ok(Value::Flag(false)),
                _ => Err(invalid()),
            },
            Self::AtLeast(least) => number(
                text.parse()
                    .ok()
                    .filter(|n| (least..=i32::MAX as u32).contains(n)),
            ),
            Self::SizeOrPercent if text.ends_with('%') => match units::split_number(text) {
                Some((percent, "%")) if percent > 0.0 => Ok(Value::Percent(percent)),
                _ => Err(invalid()),
            },
            Self::Size | Self::SizeOrPercent => units::parse_size(text).map(Value::Number),
            Self::TimeOrForever if text == "forever" => Ok(Value::Forever),
            Self::Time | Self::TimeOrForever => units::parse_time(text).map(Value::Time),
            Self::Signal => number(parse_signal(text)),
            Self::Errno => number(parse_errno(text)),
            Self::CudaCode => number(cuda::parse_code(text)),
            Self::CudaVersion => number(parse_cuda_version(text)),
        }
    }

    /// What a value must be, to follow "is" or "is not".
    pub fn describe(self) -> String {
        match self {
            Self::Path => "a path".into(),
            Self::Text => "a name".into(),
            Self::Syscall => "a system call".into(),
            Self::DriverCall => "a driver call, like `cuMemAlloc`".into(),
            Self::Choice(choices) => format!("`{}`", choices.join("` or `")),
            Self::Flag => "`true` or `false`".into(),
            Self::AtLeast(least) => format!("a whole number from {least}"),
            Self::Size => "a size".into(),
            Self::SizeOrPercent => "a size or a percentage".into(),
            Self::Time => "a time".into(),
            Self::TimeOrForever => "a time or `forever`".into(),
            Self::Signal => "a signal, like `SIGTERM`".into(),
            Self::Errno => "an errno, like `EIO`".into(),
            Self::CudaCode => "a CUDA error, like `700` or `ILLEGAL_ADDRESS`".into(),
            Self::CudaVersion => "a CUDA version, like `12.2`".into(),
        }
    }
}

/// `SIGBUS` for 7.
pub fn signal_name(signal: i32) -> String {
    Signal::try_from(signal).map_or_else(|_| format!("signal {signal}"), |known| known.to_string())
}

fn parse_signal(text: &str) -> Option<u32> {
    let signal = match text.parse::<i32>() {
        Ok(number) => Signal::try_from(number),
        Err(_) => format!("SIG{}", text.to_ascii_uppercase().trim_start_matches("SIG")).parse(),
    };
    signal.ok().map(|signal| signal as u32)
}

fn parse_errno(text: &str) -> Option<u32> {
    let name = match text.to_ascii_uppercase().as_str() {
        "EWOULDBLOCK" => "EAGAIN".into(),
        "ENOTSUP" => "EOPNOTSUPP".into(),
        name => name.to_owned(),
    };
    let errnos = (1..=255)
        .map(Errno::from_raw)
        .filter(|&errno| errno != Errno::UnknownErrno);
    let mut errnos = errnos.map(|errno| (errno as u32, format!("{errno:?}")));
    errnos
        .find(|(number, known)| *known == name || number.to_string() == name)
        .map(|(n, _)| n)
}

/// `12.2`, `12`, or 12020 as the driver writes it.
fn parse_cuda_version(text: &str) -> Option<u32> {
    let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
    match (major.parse::<u32>().ok()?, minor.parse::<u32>().ok()?) {
        (major @ 1..=99, minor @ 0..=99) => Some(major * 1000 + minor * 10),
        (encoded @ 1000..=99_990, 0) => Some(encoded),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_numbers_mean_the_same() {
        let cases = [
            (Kind::Signal, ["SIGTERM", "term", "15"], 15),
            (Kind::Errno, ["ENOSPC", "enospc", "28"], 28),
            (
                Kind::CudaCode,
                ["CUDA_ERROR_NO_DEVICE", "no_device", "100"],
                100,
            ),
            (Kind::CudaVersion, ["12", "12.0", "12000"], 12000),
        ];
        for (kind, spellings, number) in cases {
            for text in spellings {
                assert_eq!(kind.parse(text), Ok(Value::Number(number)), "{text}");
            }
            assert!(kind.parse("0").is_err() && kind.parse("nonsense").is_err());
        }
    }

    #[test]
    fn a_minor_version_is_no_decimal_fraction() {
        assert_eq!(Kind::CudaVersion.parse("12.10"), Ok(Value::Number(12100)));
        assert!(Kind::CudaVersion.parse("535.104").is_err());
    }
}
