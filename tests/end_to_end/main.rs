//! Tests of the whole product on this machine: the libraries, the command line and C.

mod bad_input;
mod bits;
mod budget;
mod c;
mod commands;
mod foreign;
mod header;
mod learners;
mod model_file;
mod reading;
mod saved_files;
#[path = "../sandbox/mod.rs"]
mod sandbox;
mod signing;
mod trees;
