//! Leaves room for what the supervisor writes into a copy that is to wrap one of NVIDIA's libraries.

fn main() {
    // The library's name holds the place of a name, a symbol version and a path.
    let room = "_".repeat(2 * 256 + 4096);
    // Only GNU ld can version each symbol beside rustc's own version script.
    println!("cargo::rustc-cdylib-link-arg=-fuse-ld=bfd");
    println!("cargo::rustc-cdylib-link-arg=-Wl,--default-symver,-soname,{room}");
    println!("cargo::rustc-cdylib-link-arg=-Wl,--spare-dynamic-tags=2");
    // A process may hold several copies, and each must use its own functions.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic");
    println!("cargo::rerun-if-changed=build.rs");
}
