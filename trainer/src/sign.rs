//! Ed25519 keys, and signing a model with one.

use crate::error::{Error, Result};
use ed25519_compact::{KeyPair, Seed};
use scorelet_formats::envelope;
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
        let mut file =
            [model.body(), &serial.to_le_bytes(), &[0; envelope::SIGNATURE_BYTES]].concat();
        // The signature covers the envelope's length and flags, and the checksum then covers the signature.
        envelope::seal(&mut file, true);
        let unsigned = envelope::open(&file)
            .ok()
            .and_then(|contents| contents.signature)
            .expect("it was just sealed as signed");
        let signature = self.0.sk.sign(unsigned.message, None);
        let start = file.len() - envelope::SIGNATURE_BYTES;
        file[start..].copy_from_slice(&*signature);
        envelope::seal(&mut file, true);
        file
    }
}

fn key_bytes(text: &str, wanted: &str) -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    match text.trim_start_matches('\u{feff}').split_whitespace().collect::<Vec<_>>()[..] {
        [kind, digits]
            if kind == wanted
                && hex::decode_to_slice(digits, &mut bytes).is_ok()
                && bytes != [0; 32] =>
        {
            Ok(bytes)
        }
        [PRIVATE, _] if wanted == PUBLIC => {
            Err(Error::data("it is a private key")
                .help("pass the public key, whose name ends in .pub"))
        }
        [PUBLIC, _] if wanted == PRIVATE => {
            Err(Error::data("it is a public key")
                .help("pass the private key, whose name has no .pub"))
        }
        _ => Err(Error::data("it is not a Scorelet key").help("`scorelet keygen` makes one")),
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
