//! A fault that `audit` will try, with its options as a user would write them.

#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub name: &'static str,
    /// Each is `key: value`, in YAML.
    options: Vec<String>,
}

impl Candidate {
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            options: Vec::new(),
        }
    }

    pub fn with(&self, option: &str, value: impl ToString) -> Self {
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
        let mut more = self.clone();
        more.options.push(format!("{option}: {value}"));
        more
    }

    pub fn has(&self, option: &str) -> bool {
        let mut names = self.options.iter().filter_map(|it| it.split_once(':'));
        names.any(|(name, _)| name == option)
    }

    /// Begins the fault when the program first prints something.
    pub(crate) fn at_the_first_line(mut self) -> Self {
        self.options.push("when: {line: .}".into());
        self
    }

    /// One candidate for each of an option's values.
    pub(crate) fn with_each(
        &self,
        option: &str,
        values: impl IntoIterator<Item: ToString>,
    ) -> Vec<Self> {
        Vec::from_iter(values.into_iter().map(|value| self.with(option, value)))
    }

    /// This candidate alone if it applies, and otherwise none.
    pub(crate) fn when(self, applies: bool) -> Vec<Self> {
        Vec::from_iter(applies.then_some(self))
    }
}

/// Writes the candidate as `--fault` takes it.
impl std::fmt::Display for Candidate {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.options[..] {
            [] => f.write_str(self.name),
            options => write!(f, "{}: {{{}}}", self.name, options.join(", ")),
        }
    }
}
