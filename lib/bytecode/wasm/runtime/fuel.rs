//! The two budgets that every function is handed: instructions, and stack.

use crate::shim::trap;

/// The instructions that are left. Without `--cfg metered` it is empty, and costs nothing.
#[derive(Clone, Copy)]
pub struct Fuel(#[cfg(metered)] u64);

#[cfg(metered)]
impl Fuel {
    pub fn new(left: u64) -> Self {
        Self(left)
    }

    #[inline(always)]
    pub fn left(self) -> u64 {
        self.0
    }

    #[inline(always)]
    pub fn pay(self, cost: u64) -> Self {
        match self.0.overflowing_sub(cost) {
            (left, false) => Self(left),
            _ => crate::shim::out_of_fuel(),
        }
    }
}

#[cfg(not(metered))]
impl Fuel {
    pub fn new(_: u64) -> Self {
        Self()
    }

    #[inline(always)]
    pub fn left(self) -> u64 {
        0
    }

    #[inline(always)]
    pub fn pay(self, _: u64) -> Self {
        self
    }
}

#[inline(always)]
pub fn descend(stack: u32, frame: u32, f: Fuel) -> u32 {
    match stack.overflowing_sub(frame) {
        (left, false) => left,
        _ => stack_exhausted(f),
    }
}

/// Each trap is a function of its own, so that the way to it is one jump.
macro_rules! traps {
    ($($name:ident $message:literal)*) => {$(
        #[cold]
        #[inline(never)]
        pub fn $name(f: Fuel) -> ! {
            trap($message, f)
        }
    )*};
}

traps! {
    stack_exhausted "call stack exhausted"
    unreachable "unreachable code was reached, as by abort or a failed assertion"
    outside_memory "out of bounds memory access"
    outside_table "out of bounds table access"
    undefined_element "undefined element: a call through a bad function pointer"
    null_element "uninitialized element: a call through a null function pointer"
    wrong_callee "indirect call type mismatch"
    division_by_zero "integer divide by zero"
    overflow "integer overflow"
    not_a_number "invalid conversion to integer"
}
