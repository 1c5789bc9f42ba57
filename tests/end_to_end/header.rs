//! The checked-in C header is what the `ffi` crate generates.

use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let ffi = Path::new(env!("CARGO_MANIFEST_DIR")).join("ffi");
    let config = cbindgen::Config::from_file(ffi.join("cbindgen.toml")).unwrap();
    let bindings = cbindgen::Builder::new()
        .with_config(config)
        .with_src(ffi.join("src/lib.rs"))
        .generate()
        .unwrap();
    let mut generated = Vec::new();
    let path = ffi.join("include/scorelet.h");
    bindings.write(&mut generated);
    if std::env::var_os("UPDATE_HEADER").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(std::fs::read(&path).unwrap() == generated, "run `UPDATE_HEADER=1 cargo test header`");
}
