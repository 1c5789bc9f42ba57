//! A model file as a C header.
//!
//! A user's text reaches the header only as identifiers made of ASCII letters and digits, and as
//! string literals in which everything else is an octal escape. None of it is put in a comment.

use scorelet_runtime::{Field, Model, OpenError};
use std::collections::HashSet;
use std::fmt::Display;

/// C99 compilers need only tell identifiers apart by their first 63 characters. This leaves room
/// for a number on the end.
const LONGEST_IDENTIFIER: usize = 56;
/// This leaves most of an identifier for the name of a field or a category.
const LONGEST_PREFIX: usize = 24;
/// C99 compilers need not take a longer string.
const LONGEST_STRING: usize = 4_095;

/// A header for C99 or C++ that holds `file` as an aligned array, with its sizes and the names of
/// its fields, categories and classes. Its identifiers start with `name`. With an Ed25519
/// `public_key`, it also holds that, for firmware to trust.
///
/// # Errors
/// If `file` does not open.
pub fn c_header(
    file: &[u8],
    name: &str,
    public_key: Option<&[u8; 32]>,
) -> Result<String, OpenError> {
    let model = Model::open(file)?;
    let mut header = Header::start(prefix(name));
    header.define_summary(&model, file.len());
    header.define_indices(&model);
    Ok(header.finish(file, public_key))
}

/// A header being written.
struct Header {
    text: String,
    /// What every identifier starts with, in upper case.
    prefix: String,
    /// The macros so far.
    defined: HashSet<String>,
}

impl Header {
    fn start(prefix: String) -> Self {
        let guard = format!("{prefix}_SCORELET_MODEL_H");
        let mut text = String::from("/* A Scorelet model, written by `scorelet export`. */\n");
        text += &format!("#ifndef {guard}\n#define {guard}\n\n#include <stdint.h>\n\n");
        Self { text, prefix, defined: HashSet::new() }
    }

    /// Defines `PREFIX_NAME`, with a number on the end if that is taken.
    fn define(&mut self, name: &str, value: impl Display) {
        let base = shortened(format!("{}_{name}", self.prefix), LONGEST_IDENTIFIER);
        let mut identifier = base.clone();
        let mut number = 1;
        while self.defined.contains(&identifier) {
            number += 1;
            identifier = format!("{base}_{number}");
        }
        self.text += &format!("#define {identifier} {value}\n");
        self.defined.insert(identifier);
    }

    fn define_summary(&mut self, model: &Model, file_bytes: usize) {
        self.define("MODEL_BYTES", file_bytes);
        self.define("WORKSPACE_BYTES", model.workspace_bytes());
        self.define("BATCH_WORKSPACE_BYTES", model.batch_workspace_bytes());
        self.define("DRIFT_BYTES", model.drift_bytes());
        self.define("FIELD_COUNT", model.field_count());
        self.define("CLASS_COUNT", model.class_count());
        self.define("FINGERPRINT", string_literal(&hex::encode(model.fingerprint())));
        self.define("FIELD_NAMES", string_array(model.fields().map(|field| field.name())));
        self.define("CLASS_NAMES", string_array(model.classes()));
    }

    /// Defines a macro for each field, class and category.
    fn define_indices(&mut self, model: &Model) {
        let field_words = |field: &Field| words(field.name(), field.index());
        self.text += "\n/* Each field's place in a row. */\n";
        for field in model.fields() {
            self.define(&format!("FIELD_{}", field_words(&field)), field.index());
        }
        self.text += "\n/* Each class's place among the probabilities. */\n";
        for (index, label) in model.classes().enumerate() {
            self.define(&format!("CLASS_{}", words(&spelled_out(label), index)), index);
        }
        for field in model.fields().filter(|field| field.category_count().is_some()) {
            self.text += &format!("\n/* The values of field {}. */\n", field.index());
            let start = shortened(format!("VALUE_{}", field_words(&field)), LONGEST_IDENTIFIER);
            for (index, category) in (0..).map_while(|index| field.category(index)).enumerate() {
                let name = format!("{start}_{}", words(&spelled_out(category), index));
                self.define(&name, format!("{index}.0f"));
            }
        }
    }

    /// Ends the header with its arrays.
    fn finish(self, file: &[u8], public_key: Option<&[u8; 32]>) -> String {
        let Self { mut text, prefix, .. } = self;
        let attributes = format!("{prefix}_SCORELET_ARRAY");
        text += &format!("\n#if defined(_MSC_VER)\n#define {attributes} __declspec(align(64))\n");
        text += &format!(
            "#else\n#define {attributes} __attribute__((aligned(64), unused))\n#endif\n\n"
        );
        let array = format!("{attributes} static const uint8_t {}", prefix.to_ascii_lowercase());
        if let Some(key) = public_key {
            text += &format!("{array}_key[32] = {};\n\n", byte_array(key));
        }
        text += &format!("{array}_model[{prefix}_MODEL_BYTES] = {};\n\n#endif\n", byte_array(file));
        text
    }
}

/// What the identifiers of a header with this name start with.
fn prefix(name: &str) -> String {
    let mut prefix = words(name, "MODEL");
    // An identifier cannot start with a digit, and `scorelet_` is the library's own prefix.
    if prefix.starts_with(|first: char| first.is_ascii_digit()) || prefix.starts_with("SCORELET") {
        prefix.insert_str(0, "MODEL_");
    }
    shortened(prefix, LONGEST_PREFIX)
}

/// An identifier cut to `longest` characters, without an underscore on the end.
fn shortened(mut identifier: String, longest: usize) -> String {
    identifier.truncate(longest);
    identifier.trim_end_matches('_').to_owned()
}

/// Upper-case words joined by single underscores, or `fallback` if there are none.
fn words(text: &str, fallback: impl Display) -> String {
    let parts = text.split(|letter: char| !letter.is_ascii_alphanumeric());
    let words: Vec<&str> = parts.filter(|word| !word.is_empty()).collect();
    if words.is_empty() { fallback.to_string() } else { words.join("_").to_ascii_uppercase() }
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
    if let Some(rest) = label.strip_suffix('-') {
        label = format!("{rest} MINUS");
    }
    label
}

fn string_literal(text: &str) -> String {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b" _-.+<>=(),:".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("\\{byte:03o}")
        }
    };
    format!("\"{}\"", text.bytes().take(LONGEST_STRING).map(escape).collect::<String>())
}

fn string_array<'a>(texts: impl Iterator<Item = &'a str>) -> String {
    format!("{{{}}}", texts.map(string_literal).collect::<Vec<_>>().join(", "))
}

fn byte_array(bytes: &[u8]) -> String {
    let line = |line: &[u8]| {
        format!("   {}\n", line.iter().map(|byte| format!(" 0x{byte:02x},")).collect::<String>())
    };
    format!("{{\n{}}}", bytes.chunks(16).map(line).collect::<String>())
}
