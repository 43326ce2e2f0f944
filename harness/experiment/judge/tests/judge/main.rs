//! The judge on made-up evidence. `tests/scenarios` does the same with real programs.

mod endings;
mod evidence;
mod outputs;
