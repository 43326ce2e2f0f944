//! A fault with values for its options.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use shakedown_cuda::machine::MIG_MODE;
use shakedown_wire::GpuEffect;

use crate::{
    Definition, Effect, Injection, MemoryMeasure, Presence, Schedule, Timing, Value, When, Words,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Fault {
    pub definition: &'static Definition,
    values: BTreeMap<&'static str, Value>,
    schedule: Schedule,
}

/// A fault as a record holds it.
#[derive(Serialize, Deserialize)]
struct Stored {
    name: String,
    options: BTreeMap<String, Value>,
    schedule: Schedule,
}

impl From<Fault> for Stored {
    fn from(fault: Fault) -> Self {
        let options = fault.values.into_iter();
        Self {
            name: fault.definition.name.into(),
            options: options.map(|(name, value)| (name.into(), value)).collect(),
            schedule: fault.schedule,
        }
    }
}

impl TryFrom<Stored> for Fault {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        let unknown = |name: &str| format!("`{name}` needs a newer shakedown");
        let definition = crate::find(&stored.name).ok_or_else(|| unknown(&stored.name))?;
        let options = stored.options.into_iter().map(|(name, value)| {
            Ok((
                definition.option(&name).ok_or_else(|| unknown(&name))?.name,
                value,
            ))
        });
        Self::new(
            definition,
            options.collect::<Result<_, String>>()?,
            stored.schedule,
        )
    }
}

/// What a fault needs to know of its run, to become effects.
pub struct Setting<'a> {
    /// Turns a path as the user wrote it into an absolute one.
    pub resolve: &'a dyn Fn(&str) -> PathBuf,
    /// A folder for the harness's own files, which every node sees.
    pub scratch: PathBuf,
    /// Devices on a node.
    pub devices: u32,
    /// The UUID of each device that the job sees, or with `true` of its MIG instance.
    pub uuids: &'a dyn Fn(bool) -> Vec<String>,
    /// The command passes `$DEVICE_ORDINAL` on.
    pub uses_ordinal: bool,
    /// `None` where no control has run.
    pub control: Option<Baseline<'a>>,
}

/// What the control did.
pub struct Baseline<'a> {
    /// The limit in bytes that a percentage of its peak stands for.
    pub memory_limit: &'a dyn Fn(f64, MemoryMeasure) -> u64,
    pub devices_opened: &'a [i32],
    /// The lowest card on which one of the fault's ranks began.
    pub first_card: Option<u32>,
    pub ranks: u32,
    pub duration: Duration,
}

impl Fault {
    /// Fills in the defaults, and says what is wrong if the options do not go together.
    pub fn new(
        definition: &'static Definition,
        values: BTreeMap<&'static str, Value>,
        schedule: Schedule,
    ) -> Result<Self, String> {
        let name = definition.name;
        if definition.timing == Timing::Moment && schedule.when.is_none() {
            return Err(format!(
                "`{name}` needs `when`, such as `when: {{time: 2s}}`"
            ));
        }
        let mut fault = Self {
            definition,
            values,
            schedule,
        };
        for option in definition.options {
            match option.presence {
                _ if fault.values.contains_key(option.name) => (option.check)(&fault)?,
                Presence::Optional => {}
                Presence::Default(text) => {
                    fault.values.insert(option.name, option.kind.parse(text)?);
                }
                Presence::Required => {
                    let (option, kind) = (option.name, option.kind.describe());
                    return Err(format!("`{name}` needs `{option}`: {kind}"));
                }
            }
        }
        Ok(fault)
    }

    pub fn name(&self) -> &'static str {
        self.definition.name
    }

    pub fn schedule(&self) -> &Schedule {
        &self.schedule
    }

    pub fn value(&self, option: &str) -> Option<&Value> {
        self.values.get(option)
    }

    /// Whether an option is relative to what the control did.
    pub fn needs_control(&self) -> bool {
        self.values
            .values()
            .any(|value| matches!(value, Value::Percent(_)))
    }

    pub fn injection(&self, setting: &Setting) -> Injection {
        let mut schedule = self.schedule.clone();
        if let Some(When::Path(glob)) = &mut schedule.when {
            *glob = (setting.resolve)(glob).to_string_lossy().into_owned();
        }
        Injection {
            effects: (self.definition.effects)(self, setting),
            schedule,
        }
    }

    /// Whether the fault works only if managed memory is backed by pinned memory.
    pub fn pins_managed_memory(&self) -> bool {
        self.has_effect(|it| matches!(it, Effect::Gpu(GpuEffect::NoConcurrentManaged { .. })))
    }

    pub fn names_devices_by_uuid(&self) -> bool {
        self.has_effect(|it| *it == Effect::Gpu(GpuEffect::NamedByUuid))
    }

    pub fn needs_gpu_aware_mpi(&self) -> bool {
        self.has_effect(|it| *it == Effect::Gpu(GpuEffect::MpiOnHostOnly))
    }

    pub fn needs_mig_mode(&self) -> bool {
        self.has_effect(|it| matches!(it, Effect::SetVariable { name, .. } if name == MIG_MODE))
    }

    fn has_effect(&self, is_wanted: impl Fn(&Effect) -> bool) -> bool {
        let anywhere = Setting {
            resolve: &|path| path.into(),
            devices: 1,
            scratch: PathBuf::new(),
            uuids: &|_| Vec::new(),
            uses_ordinal: true,
            control: None,
        };
        self.injection(&anywhere).effects.iter().any(is_wanted)
    }

    /// The test of whether a line names this fault's cause.
    pub fn words(&self) -> Words {
        Words::new(self)
    }

    // The files of the catalogue read their options through these. An option that is required
    // or has a default is always there, so the fallbacks serve only the optional ones.

    pub(crate) fn text(&self, option: &str) -> Option<&str> {
        match self.value(option)? {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn flag(&self, option: &str) -> bool {
        self.value(option) == Some(&Value::Flag(true))
    }

    pub(crate) fn string(&self, option: &str) -> String {
        self.text(option).unwrap_or_default().to_owned()
    }

    pub(crate) fn path(&self, setting: &Setting) -> PathBuf {
        (setting.resolve)(self.text("path").unwrap_or("/"))
    }

    pub(crate) fn number<T: TryFrom<u64> + Default>(&self, option: &str) -> T {
        self.optional_number(option).unwrap_or_default()
    }

    pub(crate) fn optional_number<T: TryFrom<u64>>(&self, option: &str) -> Option<T> {
        match self.value(option)? {
            Value::Number(number) => T::try_from(*number).ok(),
            _ => None,
        }
    }

    pub(crate) fn time(&self, option: &str) -> Option<Duration> {
        match self.value(option)? {
            Value::Time(time) => Some(*time),
            _ => None,
        }
    }
}
