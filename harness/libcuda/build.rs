//! Lists the symbols to export, and links the library to a driver that is chosen at run time.

use std::error::Error;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const SYMBOLS: &str = "../wire/driver-calls.txt";
const DRIVER: &str = "libshakedown-driver.so";

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed={SYMBOLS}");
    println!("cargo::rustc-env=DRIVER_LIBRARY={DRIVER}");

    let symbols = fs::read_to_string(SYMBOLS)?;
    let mut symbols: Vec<_> = symbols.split_whitespace().collect();
    symbols.sort_unstable();
    let rows = symbols.iter().enumerate();
    let rows: String = rows.map(|(i, name)| format!("{i} {name}\n")).collect();
    let exports = format!("exports! {{ {};\n{rows}}}\n", symbols.len());
    fs::write(out.join("exports.rs"), exports)?;

    // An empty library lends its name. With the driver as a dependency, the loader finds there
    // whatever this library does not export, for direct linking and for `dlsym` alike.
    let stub = out.join(DRIVER);
    let mut cc = Command::new(env::var("RUSTC_LINKER").unwrap_or_else(|_| "cc".into()));
    cc.args(["-shared", "-nostdlib", "-xc", "/dev/null", "-o"]);
    cc.arg(&stub).arg(format!("-Wl,-soname,{DRIVER}"));
    if !cc.status()?.success() {
        return Err(format!("{cc:?} failed").into());
    }
    for argument in [
        "-Wl,-soname,libcuda.so.1,-Bsymbolic,-z,nodelete",
        "-Wl,--push-state,--no-as-needed",
        &stub.to_string_lossy(),
        "-Wl,--pop-state",
    ] {
        println!("cargo::rustc-cdylib-link-arg={argument}");
    }
    Ok(())
}
