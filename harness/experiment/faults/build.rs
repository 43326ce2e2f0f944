//! Lists the faults that `src/catalogue/mod.rs` declares, so that none can be left out.

use std::path::PathBuf;
use std::{env, fs, io};

const MODULES: &str = "src/catalogue/mod.rs";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={MODULES}");
    let source = fs::read_to_string(MODULES)?;
    let modules = source
        .lines()
        .filter_map(|line| line.strip_prefix("mod ")?.split_once(';'));
    let faults: String = modules.map(|(name, _)| format!("{name}::FAULT,")).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("catalogue.rs"), format!("[{faults}]"))
}
