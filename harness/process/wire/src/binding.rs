//! How a function of a static CUDA runtime finds its namesake in ours.

/// Our runtime exports a function of this name. It takes the library's own handle and a
/// [`Binding`], and returns the target.
pub const BIND_FUNCTION: &str = "shakedown_bind";

/// The supervisor puts one in the program's code for each function, with its C name right after.
#[repr(C, packed)]
pub struct Binding {
    pub target: u64,
    /// This is written last, so that no thread jumps to half a target.
    pub is_set: bool,
}
