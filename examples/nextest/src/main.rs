//! Fills a cache in the home, and writes a result. With `CARELESS=1` it drops its checks.

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

fn main() -> ExitCode {
    let cache = env::home_dir().unwrap_or_default().join(".cache/solver");
    match save(&cache, "kernel.ptx").and_then(|()| save(Path::new("results"), "x.mtx")) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if env::var_os("CARELESS").is_some() => panic!("{error}"),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn save(folder: &Path, name: &str) -> Result<(), String> {
    let path = folder.join(name);
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(&path, "42\n"))
        .map_err(|error| format!("cannot write {}: {error}", path.display()))
}
