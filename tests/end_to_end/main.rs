//! Tests of the whole product on this machine: the libraries, the command line and C.

mod bad_input;
mod bits;
mod budget;
mod c;
mod commands;
mod control;
mod customers;
mod decisions;
mod documents;
mod drift;
mod foreign;
mod foreign_versions;
mod header;
mod layers;
mod learners;
mod manual;
mod model_file;
mod outputs;
mod protocol;
mod rare_class;
mod reading;
mod reasons;
mod report;
#[path = "../sandbox/mod.rs"]
mod sandbox;
mod saved_files;
mod signing;
mod special_codes;
mod spellings;
mod stored;
mod trees;
mod typed_files;
mod urls;
mod verdicts;
mod weights;
