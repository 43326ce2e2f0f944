//! The library from outside. What each fault does is tested by `tests/scenarios/gpu`.

mod bundle;
mod codes;
mod routes;
