//! A fault that is worth trying.

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub name: &'static str,
    /// `key: value`, in YAML.
    options: Vec<String>,
}

impl Candidate {
    pub(super) fn new(name: &'static str) -> Self {
        Self {
            name,
            options: Vec::new(),
        }
    }

    pub(super) fn with(mut self, option: &str, value: impl ToString) -> Self {
        let value = value.to_string();
        let is_plain = value.starts_with(|c: char| c.is_ascii_alphanumeric() || "~.$/".contains(c))
            && value
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "~.$/%_+-".contains(c));
        let value = if is_plain {
            value
        } else {
            serde_json::Value::from(value).to_string()
        };
        self.options.push(format!("{option}: {value}"));
        self
    }
}

/// As `--fault` takes it.
impl std::fmt::Display for Candidate {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.options[..] {
            [] => f.write_str(self.name),
            options => write!(f, "{}: {{{}}}", self.name, options.join(", ")),
        }
    }
}
