//! Links the library to a driver that is chosen at run time.

use std::env;
use std::error::Error;
use std::path::PathBuf;
use std::process::Command;

const DRIVER: &str = "libshakedown-driver.so";

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=DRIVER_LIBRARY={DRIVER}");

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
