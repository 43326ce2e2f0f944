//! The build script of `libcublas` and `libcufft`.

fn main() {
    // The supervisor writes a name and a symbol version over the library's name, in each copy.
    let room = "_".repeat(2 * 256);
    // Only GNU ld can version each symbol beside rustc's own version script.
    println!("cargo::rustc-cdylib-link-arg=-fuse-ld=bfd");
    println!("cargo::rustc-cdylib-link-arg=-Wl,--default-symver,-soname,{room}");
    // A process may hold several copies, and a graph may hold a routine after `dlclose`.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-Bsymbolic,-z,nodelete");
    println!("cargo::rerun-if-changed=../routines/link.rs");
}
