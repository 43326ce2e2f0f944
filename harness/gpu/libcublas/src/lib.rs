//! cuBLAS and cuBLASLt for the virtual GPU. The supervisor gives a copy each of their names.
//!
//! [`api`] and [`lt`] check arguments, and describe the [`operand`]s. The work is a
//! [`product`] of dense matrices, or else is done on vectors and [`structured`] matrices.

#[macro_use]
mod export;

mod api;
mod handle;
mod lt;
mod missing;
mod operand;
mod precision;
mod product;
mod status;
mod structured;
