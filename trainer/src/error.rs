//! Errors, worded for the person who has to fix the input.

/// What went wrong, and what to do about it.
#[derive(Debug, thiserror::Error)]
#[error("{message}{}", .help.as_ref().map_or(String::new(), |help| format!("\n  help: {help}")))]
pub struct Error {
    message: String,
    help: Option<String>,
    #[source]
    cause: Option<std::io::Error>,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, cause: None }
    }

    pub(crate) fn io(message: impl Into<String>, cause: impl Into<std::io::Error>) -> Self {
        Self { cause: Some(cause.into()), ..Self::new(message) }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Suggests the one of `known` that is nearest to `wanted`, or else lists them.
    pub(crate) fn suggest(self, wanted: &str, known: &[impl AsRef<str>]) -> Self {
        let likeness =
            |name: &str| strsim::jaro_winkler(&wanted.to_lowercase(), &name.to_lowercase());
        let names = known.iter().map(AsRef::as_ref);
        match names.clone().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
            Some(name) if likeness(name) > 0.85 => {
                self.help(format!("did you mean {}?", quoted(name)))
            }
            _ => self.help(format!("it has {}", listed(names))),
        }
    }
}

impl From<scorelet_runtime::OpenError> for Error {
    fn from(error: scorelet_runtime::OpenError) -> Self {
        Self::new(error.to_string())
    }
}

impl From<scorelet_runtime::ScoreError> for Error {
    fn from(error: scorelet_runtime::ScoreError) -> Self {
        Self::new(error.to_string())
    }
}

/// A user's text in quotes, cut short and with control characters escaped.
pub(crate) fn quoted(text: &str) -> String {
    let short: String = text.chars().take(60).collect();
    format!("{short:?}{}", if short.len() < text.len() { "…" } else { "" })
}

/// The first few of `names`, quoted.
pub(crate) fn listed<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 30;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(quoted).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

/// "1 row", "2 rows".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
