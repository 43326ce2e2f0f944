//! Gives the library NVIDIA's name, which is what a program that links it will ask for.

fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libnvidia-ml.so.1,-Bsymbolic");
    println!("cargo::rerun-if-changed=build.rs");
}
