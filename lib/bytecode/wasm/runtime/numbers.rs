//! Arithmetic in which WebAssembly differs from Rust.

use crate::fuel::{division_by_zero, not_a_number, overflow, Fuel};
use crate::shim::{hide_f32, hide_f64};

/// A value as the host passes it.
pub trait Slot {
    fn of(slot: u64) -> Self;
    fn to_slot(self) -> u64;
}

#[inline(always)]
pub fn divisor<T: Default + PartialEq>(value: T, f: Fuel) -> T {
    if value == T::default() {
        division_by_zero(f)
    }
    value
}

macro_rules! integer {
    ($unsigned:ty, $signed:ty, $divide:ident) => {
        impl Slot for $unsigned {
            fn of(slot: u64) -> Self {
                slot as _
            }

            fn to_slot(self) -> u64 {
                self as _
            }
        }

        #[inline(always)]
        pub fn $divide(a: $unsigned, b: $unsigned, f: Fuel) -> $unsigned {
            match (a as $signed).checked_div(divisor(b, f) as $signed) {
                Some(quotient) => quotient as _,
                None => overflow(f),
            }
        }
    };
}

integer!(u32, i32, divide_i32);
integer!(u64, i64, divide_i64);

pub trait Float {
    fn abs(a: Self) -> Self;
    fn copysign(a: Self, b: Self) -> Self;
    fn min(a: Self, b: Self) -> Self;
    fn max(a: Self, b: Self) -> Self;
}

macro_rules! float {
    ($float:ty, $bits:ty, $opaque:ident, $hide:ident) => {
        impl Slot for $float {
            fn of(slot: u64) -> Self {
                Self::from_bits(slot as _)
            }

            fn to_slot(self) -> u64 {
                self.to_bits() as _
            }
        }

        impl Float for $float {
            #[inline(always)]
            fn abs(a: Self) -> Self {
                Self::from_bits(a.to_bits() & <$bits>::MAX >> 1)
            }

            #[inline(always)]
            fn copysign(a: Self, b: Self) -> Self {
                Self::from_bits(Float::abs(a).to_bits() | b.to_bits() & !(<$bits>::MAX >> 1))
            }

            #[inline(always)]
            fn min(a: Self, b: Self) -> Self {
                match a.partial_cmp(&b) {
                    Some(core::cmp::Ordering::Less) => a,
                    Some(core::cmp::Ordering::Greater) => b,
                    Some(_) => Self::from_bits(a.to_bits() | b.to_bits()), // -0 is the lesser
                    None => a + b,
                }
            }

            #[inline(always)]
            fn max(a: Self, b: Self) -> Self {
                -Float::min(-a, -b)
            }
        }

        /// A constant that the optimiser cannot see.
        #[inline(always)]
        pub fn $opaque(bits: $bits) -> $float {
            $hide(<$float>::from_bits(bits))
        }
    };
}

float!(f32, u32, opaque_f32, hide_f32);
float!(f64, u64, opaque_f64, hide_f64);

/// Each traps unless its operand lies strictly between the two bounds.
macro_rules! truncations {
    ($($name:ident $integer:ty, $result:ty, $below:literal $above:literal)*) => {$(
        #[inline(always)]
        pub fn $name(a: f64, f: Fuel) -> $result {
            if a > $below && a < $above {
                a as $integer as _
            } else if a.is_nan() {
                not_a_number(f)
            } else {
                overflow(f)
            }
        }
    )*};
}

truncations! {
    to_i32 i32, u32, -2147483649.0 2147483648.0
    to_u32 u32, u32, -1.0 4294967296.0
    to_i64 i64, u64, -9223372036854777856.0 9223372036854775808.0
    to_u64 u64, u64, -1.0 18446744073709551616.0
}
