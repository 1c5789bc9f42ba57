//! Ed25519 keys, and signing a model with one.

use crate::error::{Error, Remedy, Result};
use ed25519_compact::{KeyPair, Seed};
use scorelet_graph::signed_file;
use scorelet_runtime::Model;
use std::fmt;
use std::str::FromStr;

const PRIVATE: &str = "scorelet-private-key";
const PUBLIC: &str = "scorelet-public-key";

/// A key that signs models. As text it is a word and 64 hexadecimal digits, on one line.
pub struct PrivateKey(KeyPair);

/// The key that a device trusts. As text it is a word and 64 hexadecimal digits, on one line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PublicKey(pub [u8; 32]);

impl PrivateKey {
    /// A new key, from the operating system's randomness.
    pub fn generate() -> Self {
        Self(KeyPair::generate())
    }

    /// The key that verifies this one's signatures.
    pub fn public(&self) -> PublicKey {
        PublicKey(*self.0.pk)
    }

    /// The text of a key file. It is the secret itself.
    pub fn to_secret_text(&self) -> String {
        format!("{PRIVATE} {}", hex::encode(*self.0.sk.seed()))
    }

    /// The model's file with this serial number and a signature, in place of any that it had.
    pub fn sign(&self, model: &Model, serial: u32) -> Vec<u8> {
        signed_file(model, serial, |message| *self.0.sk.sign(message, None))
    }
}

/// The bytes in the text of a key, which must start with the word `wanted`.
fn key_bytes(text: &str, wanted: &str) -> Result<[u8; 32]> {
    let not_a_key = || Error::model("it is not a Scorelet key").with_remedy(Remedy::GenerateKey);
    let words: Vec<&str> = text.trim_start_matches('\u{feff}').split_whitespace().collect();
    match words[..] {
        [kind, digits] if kind == wanted => {
            let bytes: Option<[u8; 32]> = hex::FromHex::from_hex(digits).ok();
            // The signing library panics on a seed of zeros.
            bytes.filter(|bytes| *bytes != [0; 32]).ok_or_else(not_a_key)
        }
        [PRIVATE, _] => Err(Error::model("it is a private key")
            .help("pass the public key, whose name ends in .pub")),
        [PUBLIC, _] => {
            Err(Error::model("it is a public key")
                .help("pass the private key, whose name has no .pub"))
        }
        _ => Err(not_a_key()),
    }
}

impl FromStr for PrivateKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        key_bytes(text, PRIVATE).map(|seed| Self(KeyPair::from_seed(Seed::new(seed))))
    }
}

impl FromStr for PublicKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        key_bytes(text, PUBLIC).map(Self)
    }
}

impl fmt::Display for PublicKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PUBLIC} {}", hex::encode(self.0))
    }
}
