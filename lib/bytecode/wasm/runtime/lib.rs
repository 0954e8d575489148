//! The crate that a module becomes. `guest` is its translation, and the rest is the same for all.
//!
//! rustc lets only `shim` hold unsafe code, and without std there is nothing else to call.
#![no_std]
#![deny(unsafe_code)]

#[forbid(unsafe_code)]
mod fuel;
// Its arithmetic wraps on purpose, and it was not written to be read.
#[forbid(unsafe_code)]
#[allow(warnings, arithmetic_overflow, unconditional_panic, clippy::all)]
mod guest;
#[forbid(unsafe_code)]
mod numbers;
#[allow(unsafe_code)]
mod shim;
#[forbid(unsafe_code)]
mod storage;
