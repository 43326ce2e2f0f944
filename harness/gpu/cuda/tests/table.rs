//! Holds the table to the toolkit's headers.

use std::collections::BTreeSet;

use shakedown_cuda::SIGNATURES;
use testkit::{command, cuda_home, succeed};

#[test]
fn the_table_and_its_page_are_current() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/generate.py");
    let mut python = command("python3");
    succeed(
        python
            .args([script, "--check"])
            .arg(cuda_home().join("include")),
    );
}

/// The script reads other headers, so this is a second opinion.
#[test]
fn every_symbol_that_cuda_h_declares_is_in_the_table() {
    let header = succeed(
        command("cc")
            .args(["-E", "-P", "-D__CUDA_API_VERSION_INTERNAL"])
            .arg(cuda_home().join("include/cuda.h")),
    );
    let prototypes = header.split("CUresult ").skip(1);
    let names = prototypes.filter_map(|rest| Some(rest.split_once('(')?.0.trim()));
    let declared: BTreeSet<_> = names.filter(|name| name.starts_with("cu")).collect();
    assert!(declared.contains("cuCtxCreate_v3") && declared.contains("cuMemcpy_ptds"));
    let symbols = SIGNATURES
        .iter()
        .flat_map(|it| [it.symbol, it.symbol_for(true)]);
    assert_eq!(Vec::from_iter(&declared - &symbols.collect()), [""; 0]);
}
