//! What bare numbers mean.

use std::ffi::CStr;

use shakedown_cuda::{CODES, Status};
use shakedown_faults::{Code, Family, signal_name};

/// What the runtime's numbers before CUDA 10.1 are now. All are unused or obsolete today.
#[rustfmt::skip]
const RENUMBERED: [(u16, u16); 11] = [
    (6, 702), (7, 701), (8, 98), (10, 101), (30, 999), (38, 100), (39, 214), (48, 209), (59, 710),
    (74, 716), (77, 700),
];

/// After NVIDIA's catalogue of Xid errors.
#[rustfmt::skip]
const XIDS: &[(&[u16], &str)] = &[
    (&[8], "the GPU stopped processing"),
    (&[13], "a graphics engine exception: usually a kernel went out of bounds"),
    (&[31], "a GPU memory page fault: usually a kernel used a bad address"),
    (&[32], "a corrupt command stream: usually a bad PCIe link"),
    (&[38], "a firmware error in the driver"),
    (&[43], "the program's work on the GPU was stopped after a fault of its own"),
    (&[45], "the driver cleared up after an earlier error, or after a killed process"),
    (&[48], "a double-bit ECC error"),
    (&[61, 62], "a micro-controller in the GPU stopped"),
    (&[63], "a bad page or row of memory was marked for retirement"),
    (&[64], "a bad page or row of memory could not be retired"),
    (&[74], "an NVLink error"),
    (&[79], "the GPU has fallen off the bus"),
    (&[92], "a high rate of single-bit ECC errors"),
    (&[94], "an uncorrectable ECC error, contained to one program"),
    (&[95], "an uncorrectable ECC error that was not contained"),
    (&[109], "a context switch timed out"),
    (&[119], "the GPU's system processor (GSP) did not answer"),
    (&[120], "an error in the GPU's system processor (GSP)"),
    (&[140], "an ECC error that the driver could not recover from"),
    (&[154], "the GPU needs a recovery action, after another Xid"),
];

pub fn label(code: Code) -> String {
    let family = match code.family {
        Family::Cuda => "CUDA error",
        Family::Xid => "Xid",
        Family::Exit => "exit code",
        Family::Errno => "errno",
    };
    format!("{family} {}", code.number)
}

pub fn meaning(code: Code) -> Option<String> {
    let number = code.number;
    match code.family {
        Family::Cuda => match RENUMBERED.iter().find(|(old, _)| *old == number) {
            Some(&(_, new)) => Some(format!("{}, as numbered before CUDA 10.1", cuda(new)?)),
            None => cuda(number),
        },
        Family::Xid => {
            let known = XIDS.iter().find(|(numbers, _)| numbers.contains(&number));
            known.map(|(_, meaning)| (*meaning).into())
        }
        Family::Exit => match number {
            124 => Some("`timeout` ended the command".into()),
            126 => Some("the command cannot be executed".into()),
            127 => Some("a command or a shared library was not found".into()),
            129..=159 => Some(format!("ended by {}", signal_name(i32::from(number) - 128))),
            _ => None,
        },
        Family::Errno if number > 133 => None,
        Family::Errno => {
            let error = std::io::Error::from_raw_os_error(number.into()).to_string();
            error.split(" (os error").next().map(String::from)
        }
    }
}

fn cuda(number: u16) -> Option<String> {
    let code = Status(number.into()).code()?;
    let name = code.driver_name.or(code.runtime_name)?.to_string_lossy();
    Some(format!("{} ({name})", code.message.to_string_lossy()))
}

/// The CUDA error that a line names, by either of its names or by its message.
pub fn cuda_error_in(line: &str) -> Option<u32> {
    let errors = CODES.iter().filter(|code| code.status != Status::SUCCESS);
    let found = errors.filter_map(|code| {
        let spellings = [code.driver_name, code.runtime_name, Some(code.message)];
        let texts = spellings.into_iter().flatten().flat_map(CStr::to_str);
        let longest = texts.filter(|text| line.contains(text)).map(str::len).max();
        Some((longest?, code.status.0))
    });
    found.max().map(|(_, number)| number)
}
