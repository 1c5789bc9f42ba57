//! A model as a C header.
//!
//! A user's text reaches the header only as identifiers made of ASCII letters and digits, and as
//! string literals in which everything else is an octal escape. None of it is put in a comment.

use crate::sign::PublicKey;
use scorelet_runtime::{Model, OpenError};
use std::collections::HashSet;

/// C99 compilers need only tell identifiers apart by their first 63 characters.
const LONGEST_IDENTIFIER: usize = 56;
/// Nor need they take a longer string.
const LONGEST_STRING: usize = 4_095;

/// Upper-case words joined by single underscores, or `fallback` if there are none.
fn words(text: &str, fallback: &str) -> String {
    let words: Vec<&str> = text
        .split(|letter: char| !letter.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() { fallback.to_owned() } else { words.join("_").to_ascii_uppercase() }
}

fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' ' | b'_' | b'-' | b'.' | b'+' | b'<' | b'>' | b'=' | b'(' | b')' | b',' | b':' => {
            char::from(byte).to_string()
        }
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().take(LONGEST_STRING).map(escape).collect::<String>())
}

fn bytes(bytes: &[u8]) -> String {
    let line = |line: &[u8]| {
        format!("   {}\n", line.iter().map(|byte| format!(" 0x{byte:02x},")).collect::<String>())
    };
    format!("{{\n{}}}", bytes.chunks(16).map(line).collect::<String>())
}

struct Header {
    text: String,
    prefix: String,
    taken: HashSet<String>,
}

impl Header {
    /// Defines `PREFIX_NAME`, with a number on the end if that is taken.
    fn define(&mut self, name: &str, value: impl std::fmt::Display) {
        let mut base = format!("{}_{name}", self.prefix);
        base.truncate(LONGEST_IDENTIFIER);
        let base = base.trim_end_matches('_');
        let mut names =
            std::iter::once(base.to_owned()).chain((2..).map(|number| format!("{base}_{number}")));
        let name =
            names.find(|name| self.taken.insert(name.clone())).expect("the numbers never run out");
        self.text += &format!("#define {name} {value}\n");
    }
}

/// A header for C99 or C++ that holds `file` as an aligned array, with its sizes and the names of
/// its fields, categories and classes. Its identifiers start with `name`. With a `key`, it also
/// holds that, for firmware to trust.
///
/// # Errors
/// If `file` does not open.
pub fn c_header(file: &[u8], name: &str, key: Option<PublicKey>) -> Result<String, OpenError> {
    let model = Model::open(file)?;
    let mut prefix = words(name, "MODEL");
    // `scorelet_` is the library's own prefix.
    if prefix.starts_with(|first: char| first.is_ascii_digit()) || prefix.starts_with("SCORELET") {
        prefix.insert_str(0, "MODEL_");
    }
    prefix.truncate(24);
    let prefix = prefix.trim_end_matches('_').to_owned();
    let lower = prefix.to_ascii_lowercase();
    let mut text = String::from("/* A Scorelet model, written by `scorelet export`. */\n");
    text += &format!(
        "#ifndef {prefix}_SCORELET_MODEL_H\n#define {prefix}_SCORELET_MODEL_H\n\n#include <stdint.h>\n\n"
    );
    let mut header = Header { text, prefix: prefix.clone(), taken: HashSet::new() };

    header.define("MODEL_BYTES", file.len());
    header.define("WORKSPACE_BYTES", model.workspace_bytes());
    header.define("BATCH_WORKSPACE_BYTES", model.batch_workspace_bytes());
    header.define("DRIFT_BYTES", model.drift_bytes());
    header.define("FIELD_COUNT", model.field_count());
    header.define("CLASS_COUNT", model.class_count());
    header.define("FINGERPRINT", literal(&hex::encode(model.fingerprint())));
    header.define(
        "FIELD_NAMES",
        format!(
            "{{{}}}",
            model.fields().map(|field| literal(field.name())).collect::<Vec<_>>().join(", ")
        ),
    );
    header.define(
        "CLASS_NAMES",
        format!("{{{}}}", model.classes().map(literal).collect::<Vec<_>>().join(", ")),
    );

    header.text += "\n/* Each field's place in a row. */\n";
    let field_words =
        |field: &scorelet_runtime::Field| words(field.name(), &field.index().to_string());
    for field in model.fields() {
        header.define(&format!("FIELD_{}", field_words(&field)), field.index());
    }
    header.text += "\n/* Each class's place among the probabilities. */\n";
    for (index, label) in model.classes().enumerate() {
        header.define(&format!("CLASS_{}", words(&spelled_out(label), &index.to_string())), index);
    }
    for field in model.fields().filter(|field| field.category_count().is_some()) {
        header.text += &format!("\n/* The values of field {}. */\n", field.index());
        for (index, category) in (0..).map_while(|index| field.category(index)).enumerate() {
            let name = format!(
                "VALUE_{}_{}",
                field_words(&field),
                words(&spelled_out(category), &index.to_string())
            );
            header.define(&name, format!("{index}.0f"));
        }
    }

    let mut text = header.text;
    let attributes = format!("{prefix}_SCORELET_ARRAY");
    text += &format!("\n#if defined(_MSC_VER)\n#define {attributes} __declspec(align(64))\n");
    text +=
        &format!("#else\n#define {attributes} __attribute__((aligned(64), unused))\n#endif\n\n");
    if let Some(key) = key {
        text +=
            &format!("{attributes} static const uint8_t {lower}_key[32] = {};\n\n", bytes(&key.0));
    }
    text += &format!(
        "{attributes} static const uint8_t {lower}_model[{prefix}_MODEL_BYTES] = {};\n\n#endif\n",
        bytes(file)
    );
    Ok(text)
}

/// Puts the signs that tell labels apart, as in `<=50K`, `-1` and `AA+`, into words.
fn spelled_out(label: &str) -> String {
    let mut label = label
        .replace("<=", " LE ")
        .replace(">=", " GE ")
        .replace('<', " LT ")
        .replace('>', " GT ")
        .replace('+', " PLUS ");
    if let Some(rest) = label.strip_prefix('-') {
        label = format!("MINUS {rest}");
    }
    label.strip_suffix('-').map_or(label.clone(), |rest| format!("{rest} MINUS"))
}
