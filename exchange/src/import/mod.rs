//! Reads other tools' models.
//!
//! There is a reader for each format, and all of them give a [`Classifier`]: trees or a network, as
//! the tool had them. `tree_stages` and `network_stages` then turn those into a graph's stages.

mod bins;
mod classifier;
mod doubt;
mod ensemble;
mod feature;
mod input;
mod lightgbm;
mod network;
mod network_stages;
mod onnx;
mod ordered;
mod synthetic_rows;
mod tree_stages;
mod xgboost;

pub use classifier::{Classifier, Converted};
pub use input::Input;

use crate::error::{Error, ErrorKind, Result};

/// Reading takes a few times a file's size in memory.
const MAX_BYTES: usize = 512 << 20;
const FORMATS: &str = "Scorelet imports LightGBM's text model, XGBoost's JSON or UBJSON model, and ONNX from skl2onnx or PyTorch";

impl Classifier {
    /// Reads LightGBM's text model, XGBoost's JSON or UBJSON model, or an ONNX classifier. The
    /// contents tell which it is.
    ///
    /// # Errors
    /// If the file is none of those, is damaged, or holds something that Scorelet cannot represent.
    pub fn read(file: &[u8]) -> Result<Self> {
        if file.len() > MAX_BYTES {
            let error = Error::new(ErrorKind::Unsupported, "it is larger than 512 MiB");
            return Err(error.help("train a smaller model"));
        }
        let other_format = |what: &str, help| {
            Err(Error::new(ErrorKind::UnknownFormat, format!("it is {what}")).help(help))
        };
        match file {
            // ONNX starts with its version, which is protobuf's field 1.
            [8, ..] => onnx::read(file),
            [0x89, b'S', b'L', b'M', ..] => {
                other_format("already a Scorelet model", "use it as it is")
            }
            [b'{', b'L' | b'i' | b'U', ..] => xgboost::read(&xgboost::ubjson::to_json(file)?),
            // Before version 1.0 this format started with the base score, which was nearly always 0.5.
            [b'b', b'i', b'n', b'f', ..] | [0, 0, 0, 0x3F, ..] => other_format(
                "in XGBoost's old binary format",
                "with XGBoost 1.0 or later, save it under a name that ends in .json: model.save_model(\"model.json\")",
            ),
            [0x80, 2..=5, ..] => other_format("a Python pickle", FORMATS),
            [0x1F, 0x8B, ..] | [b'P', b'K', 3, 4, ..] => {
                other_format("compressed", "unpack it first")
            }
            // Decoding follows a byte order mark, so this also reads UTF-16.
            _ => match encoding_rs::UTF_8.decode(file).0.trim_ascii_start() {
                text if text.starts_with('{') => xgboost::read(text),
                text if text.lines().next().map(str::trim_ascii) == Some("tree") => {
                    lightgbm::read(text)
                }
                _ => other_format("not in a format that Scorelet knows", FORMATS),
            },
        }
    }
}
