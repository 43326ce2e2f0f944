//! `nvidia-smi` for the virtual GPU. Scripts parse what NVIDIA's prints, so the layout, the messages
//! and the exit codes follow it. That one too prints its errors on standard output.

mod arguments;
mod query;
mod table;

use std::fs::File;
use std::io::{self, Write};
use std::process::ExitCode;

use arguments::{Arguments, View};
use shakedown_cuda::{machine, report};
use shakedown_nvml::{Card, Error, Node};

/// Why the command stops. Its exit code is NVML's number for the error.
struct Failure(Error, String);

impl Failure {
    fn usage(message: impl Into<String>) -> Self {
        Self(Error::INVALID_ARGUMENT, message.into())
    }

    /// NVIDIA's command may know `what`, so the script is not to blame.
    fn lacks(what: &str) -> Self {
        report::lacks(format!("nvidia-smi {what}"));
        Self(
            Error::NOT_SUPPORTED,
            format!("The virtual GPU's nvidia-smi has no {what}."),
        )
    }

    fn no_devices() -> Self {
        Self(Error::NOT_FOUND, "No devices were found".into())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self(
            Error::UNKNOWN,
            format!("Failed to write the output: {error}"),
        )
    }
}

fn main() -> ExitCode {
    // SAFETY: no other thread exists. Behind `| head` the command must end quietly.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let words = std::env::args_os()
        .skip(1)
        .map(|it| it.to_string_lossy().into_owned());
    match Arguments::parse(words).and_then(|arguments| run(&arguments)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure(Error(code), message)) => {
            // The exit code still tells of the failure if this cannot be written.
            let _ = writeln!(io::stdout(), "{message}");
            u8::try_from(code).unwrap_or(u8::MAX).into()
        }
    }
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    let mut out: Box<dyn Write> = match &arguments.file {
        Some(path) => Box::new(File::create(path)?),
        None => Box::new(io::stdout()),
    };
    let node = Node::open().map_err(|error| match error {
        Error::DRIVER_NOT_LOADED => {
            let message = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA \
                driver. Make sure that the latest NVIDIA driver is installed and running.";
            Failure(error, message.into())
        }
        _ => Failure(error, format!("Failed to initialize NVML: {error}")),
    })?;
    let mut format = arguments.format;
    loop {
        out.write_all(show(&node, arguments, format)?.as_bytes())?;
        format.header = false;
        match arguments.interval {
            Some(interval) => std::thread::sleep(interval),
            None => return Ok(()),
        }
    }
}

fn show(node: &Node, arguments: &Arguments, format: query::Format) -> Result<String, Failure> {
    let cards = || cards(node, arguments.ids.as_deref());
    let line = |card: &Card| {
        let instance = card.instance().map_or_else(String::new, |it| {
            format!(
                "  MIG {:<11} Device  0: (UUID: {})\n",
                it.profile(),
                it.uuid()
            )
        });
        let (index, name, uuid) = (card.index, card.name(), card.uuid());
        format!("GPU {index}: {name} (UUID: {uuid})\n{instance}")
    };
    Ok(match &arguments.view {
        View::Table => table::draw(node, &cards()?),
        View::List => cards()?.iter().map(line).collect(),
        View::Cards(fields) => query::cards(&cards()?, fields, format)?,
        View::Processes(fields) => query::processes(&cards()?, fields, format)?,
        View::Help => arguments::HELP.into(),
        View::Version => {
            let (driver, cuda) = (node.driver_version(), node.cuda_version_text());
            format!(
                "NVIDIA-SMI version  : {driver}\nNVML version        : {driver}\n\
                 DRIVER version      : {driver}\nCUDA Version        : {cuda}\n"
            )
        }
    })
}

/// `ids` is a list of indices, PCI addresses or UUIDs, which must be those of whole cards.
fn cards<'a>(node: &'a Node, ids: Option<&str>) -> Result<Vec<Card<'a>>, Failure> {
    let index_of = |id: &str| {
        id.parse()
            .ok()
            .or_else(|| node.index_of_uuid(id, false))
            .or_else(|| node.index_of_pci_id(id))
    };
    let indices: Option<Vec<u32>> = match ids {
        Some(ids) => ids.split(',').map(index_of).collect(),
        None => Some((0..node.count()).collect()),
    };
    let indices = indices
        .filter(|it| !it.is_empty())
        .ok_or_else(Failure::no_devices)?;
    let card = |index| {
        node.card(index, "nvmlDeviceGetHandle")
            .map_err(|error| match error {
                Error::GPU_IS_LOST => {
                    let message = format!(
                        "Unable to determine the device handle for GPU {}: {error}.  Reboot the \
                     system to recover this GPU",
                        machine::pci_id(index)
                    );
                    Failure(error, message)
                }
                _ => Failure::no_devices(),
            })
    };
    indices.into_iter().map(card).collect()
}
