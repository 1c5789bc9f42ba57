//! A folder in which tests run programs, and the tables and models that they share.
#![allow(dead_code, reason = "each test program uses its own part")]

pub mod letters;
pub mod tables;
pub mod zoo;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub struct Sandbox(tempfile::TempDir);

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let sandbox = Self::new();
        sandbox.write(name, contents);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Runs a shell command, in which `scorelet` is the program under test and `$REPO` the repository.
    pub fn run(&self, command: &str) -> Output {
        let script = format!("scorelet() {{ \"$SCORELET\" \"$@\"; }}\n{command}");
        let mut shell = Command::new("sh");
        shell.args(["-ec", &script]).current_dir(self.0.path());
        shell
            .env("SCORELET", env!("CARGO_BIN_EXE_scorelet"))
            .env("REPO", repository())
            .output()
            .unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, command: &str) -> String {
        let Output { status, stdout, stderr } = self.run(command);
        assert!(status.success(), "`{command}` gave {status}:\n{}\n{}", text(stdout), text(stderr));
        text(stdout)
    }

    #[track_caller]
    pub fn json(&self, command: &str) -> serde_json::Value {
        serde_json::from_str(&self.ok(&format!("{command} --json"))).unwrap()
    }

    /// The warnings of a command that must succeed.
    #[track_caller]
    pub fn warnings(&self, command: &str) -> String {
        self.ok(&format!("{{ {command}; }} 2>&1 >/dev/null"))
    }

    /// Checks that a command exits with 1 and an error that has each of `words`.
    #[track_caller]
    pub fn fails(&self, command: &str, words: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.run(command);
        let message = text(stderr);
        assert_eq!(status.code(), Some(1), "`{command}`: {message}");
        assert!(
            message.contains("error: ") && words.iter().all(|word| message.contains(word)),
            "`{command}`: {message}"
        );
        text(stdout)
    }
}

/// One column of CSV without quoted cells before it.
pub fn column<'a>(csv: &'a str, name: &str) -> Vec<&'a str> {
    let mut lines = csv.lines();
    let place = lines.next().unwrap().split(',').position(|cell| cell == name).unwrap();
    lines.map(|line| line.split(',').nth(place).unwrap()).collect()
}

pub fn bits(values: &[f32]) -> Vec<u32> {
    values.iter().map(|value| value.to_bits()).collect()
}

/// One such column as numbers.
pub fn numbers(csv: &str, name: &str) -> Vec<f64> {
    column(csv, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}
