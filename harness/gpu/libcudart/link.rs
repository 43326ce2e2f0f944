//! The build script of `libcudart12` and `libcudart13`.

fn main() {
    let major = env!("CARGO_PKG_NAME").trim_start_matches(|c: char| !c.is_ascii_digit());
    // Programs want each symbol versioned with the library's name, which only GNU ld can do
    // beside rustc's own version script.
    println!("cargo::rustc-cdylib-link-arg=-fuse-ld=bfd");
    println!("cargo::rustc-cdylib-link-arg=-Wl,--default-symver,-soname,libcudart.so.{major}");
    // A process may hold both versions, and each must use its own functions.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic,-z,nodelete");
    println!("cargo::rerun-if-changed=../libcudart/link.rs");
}
