//! Pieces of messages.

/// A user's text in quotes, cut short and with control characters escaped.
pub fn quoted(text: &str) -> String {
    let short: String = text.chars().take(60).collect();
    format!("{short:?}{}", if short.len() < text.len() { "…" } else { "" })
}

/// The first few of `names`, quoted.
pub fn listed<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    const SHOWN: usize = 30;
    let more = names.len().saturating_sub(SHOWN);
    let shown = names.take(SHOWN).map(quoted).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

/// "1 row", "2 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Advice that names the one of `known` that is nearest to `wanted`, or else lists them.
pub fn suggestion(wanted: &str, known: &[impl AsRef<str>]) -> String {
    let likeness = |name: &str| strsim::jaro_winkler(&wanted.to_lowercase(), &name.to_lowercase());
    let names = known.iter().map(AsRef::as_ref);
    match names.clone().max_by(|a, b| likeness(a).total_cmp(&likeness(b))) {
        Some(name) if likeness(name) > 0.85 => format!("did you mean {}?", quoted(name)),
        _ => format!("it has {}", listed(names)),
    }
}
