//! The command line. Its long options with one dash, such as `-lms`, fit no parser crate.

use std::time::Duration;

use crate::Failure;
use crate::query::Format;

pub const HELP: &str = "\
NVIDIA System Management Interface, for the virtual GPU

    -L,   --list-gpus                   List the GPUs.
          --query-gpu=FIELDS            Show these fields of each GPU.
          --query-compute-apps=FIELDS   Show these fields of each process.
          --format=csv[,noheader][,nounits]
    -i,   --id=IDS                      Show only these GPUs.
    -f,   --filename=FILE               Write to this file.
    -l,   --loop[=SECONDS]              Repeat until interrupted.
    -lms, --loop-ms=MILLISECONDS
          --version
";

const DEFAULT_INTERVAL: Duration = Duration::from_secs(5);

#[derive(Default)]
pub enum View {
    #[default]
    Table,
    List,
    /// These two hold the names of their fields, with commas between them.
    Cards(String),
    Processes(String),
    Version,
    Help,
}

#[derive(Default)]
pub struct Arguments {
    pub view: View,
    pub format: Format,
    pub ids: Option<String>,
    pub file: Option<String>,
    pub interval: Option<Duration>,
}

impl Arguments {
    pub fn parse(words: impl Iterator<Item = String>) -> Result<Self, Failure> {
        let (mut words, mut parsed) = (words.peekable(), Self::default());
        while let Some(word) = words.next() {
            let (option, attached) = match word.split_once('=') {
                Some((option, value)) => (option, Some(value.to_owned())),
                None => (&*word, None),
            };
            let mut optional = || {
                attached
                    .clone()
                    .or_else(|| words.next_if(|it| !it.starts_with('-')))
            };
            let invalid = || Failure::usage(format!("Missing or invalid value for {option}."));
            let number = |text: String| text.parse().ok().filter(|&it| it > 0).ok_or_else(invalid);
            let mut value = || optional().ok_or_else(invalid);
            match option {
                "-h" | "--help" => parsed.view = View::Help,
                "--version" => parsed.view = View::Version,
                "-L" | "--list-gpus" => parsed.view = View::List,
                "--query-gpu" => parsed.view = View::Cards(value()?),
                "--query-compute-apps" => parsed.view = View::Processes(value()?),
                "--format" => parsed.format = Format::parse(&value()?)?,
                "-i" | "--id" => parsed.ids = Some(value()?),
                "-f" | "--filename" => parsed.file = Some(value()?),
                "-l" | "--loop" => {
                    let seconds = optional().map(number).transpose()?;
                    parsed.interval = Some(seconds.map_or(DEFAULT_INTERVAL, Duration::from_secs));
                }
                "-lms" | "--loop-ms" => {
                    parsed.interval = Some(Duration::from_millis(number(value()?)?))
                }
                _ => return Err(Failure::lacks(option)),
            }
        }
        Ok(parsed)
    }
}
