//! `scorelet keygen`.

use crate::files::file_name;
use crate::print::Printer;
use anyhow::{Context, Result, bail};
use scorelet_trainer::PrivateKey;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Keygen {
    /// Writes the private key to NAME and the public key to NAME.pub
    #[arg(short, long, value_name = "NAME", value_parser = file_name)]
    output: PathBuf,
}

/// Writes a file that must not exist yet. With `secret`, only its owner can read it.
#[cfg_attr(not(unix), allow(unused_variables))]
fn create(path: &Path, line: &str, secret: bool) -> Result<()> {
    let mut options = std::fs::File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if secret { 0o600 } else { 0o666 });
    let unwritable = || format!("cannot write {}", path.display());
    let mut file = options.write(true).create_new(true).open(path).with_context(unwritable)?;
    writeln!(file, "{line}")
        .and_then(|()| file.sync_all())
        .inspect_err(|_| drop(std::fs::remove_file(path)))
        .with_context(unwritable)
}

impl Keygen {
    pub fn run(self, printer: Printer) -> Result<()> {
        let private = self.output;
        let mut public = private.clone();
        public.as_mut_os_string().push(".pub");
        if let Some(path) =
            [&private, &public].into_iter().find(|path| path.symlink_metadata().is_ok())
        {
            bail!(
                "{} already exists, and a key is never overwritten\n  help: give -o another name",
                path.display()
            );
        }
        let key = PrivateKey::generate();
        create(&private, &key.to_secret_text(), true)?;
        create(&public, &key.public().to_string(), false)
            .inspect_err(|_| drop(std::fs::remove_file(&private)))?;
        let private = private.to_string_lossy();
        let public = public.to_string_lossy();
        printer.result(&serde_json::json!({ "private_key": private, "public_key": public }), || {
            vec![format!("Wrote the private key {private}, which signs, and the public key {public}, for devices to trust.")]
        })
    }
}
