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
mod header;
mod layers;
mod learners;
mod manual;
mod model_file;
mod protocol;
mod rare_class;
mod reading;
mod reasons;
mod report;
#[path = "../sandbox/mod.rs"]
mod sandbox;
mod saved_files;
mod signing;
mod stored;
mod trees;
mod typed_files;
mod urls;
mod weights;
