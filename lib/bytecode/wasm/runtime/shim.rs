//! All the unsafe code: the way in from the host, and the ways out to it.
//!
//! What is public here must be sound whatever safe code does with it. The host, in lib/bytecode/wasm/host,
//! enters from one thread, and never from within one of its own callbacks.

use crate::fuel::Fuel;
use crate::guest;
use core::mem::size_of;
use core::ptr::NonNull;

/// struct host, in guest/instance.c.
#[repr(C)]
pub struct Host {
    call: extern "C" fn(u32, *mut u64, usize, *mut u8, usize, u64),
    grow: extern "C" fn(*mut u8, usize, usize, u64) -> *mut u8,
    trap: extern "C" fn(*const u8, usize, u64) -> !,
    out_of_fuel: extern "C" fn() -> !,
}

static mut HOST: *const Host = core::ptr::null();
static mut INSTANCE: Option<guest::Instance> = None;

fn host() -> &'static Host {
    // SAFETY: mapbox_start sets it before any other code runs, and it is never freed.
    unsafe { &*HOST }
}

#[no_mangle]
extern "C" fn mapbox_manifest(size: &mut usize) -> *const u8 {
    let text: &'static str = guest::MANIFEST;
    *size = text.len();
    text.as_ptr()
}

#[no_mangle]
unsafe extern "C" fn mapbox_start(host: *const Host, stack: u32, fuel: u64) -> u64 {
    HOST = host;
    let instance = (*core::ptr::addr_of_mut!(INSTANCE)).insert(guest::new(Fuel::new(fuel)));
    guest::start(instance, stack, Fuel::new(fuel)).left()
}

#[no_mangle]
unsafe extern "C" fn mapbox_invoke(export: u32, slots: *mut u64, n: usize, d: u32, f: u64) -> u64 {
    let slots = core::slice::from_raw_parts_mut(slots, n);
    match &mut *core::ptr::addr_of_mut!(INSTANCE) {
        Some(instance) => guest::invoke(instance, d, Fuel::new(f), export, slots).left(),
        None => f,
    }
}

pub fn call_host(import: u32, slots: &mut [u64], memory: &mut [u8], f: Fuel) {
    let (count, size) = (slots.len(), memory.len());
    (host().call)(import, slots.as_mut_ptr(), count, memory.as_mut_ptr(), size, f.left());
}

pub fn trap(message: &str, f: Fuel) -> ! {
    (host().trap)(message.as_ptr(), message.len(), f.left())
}

#[cold]
#[inline(never)]
pub fn out_of_fuel() -> ! {
    (host().out_of_fuel)()
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    trap("a fault in mapbox's translation of it", Fuel::new(0))
}

/// The precompiled core library names this. Nothing unwinds, so it is never called.
#[no_mangle]
extern "C" fn rust_eh_personality() {}

/// A type of which zero bytes are a value.
///
/// # Safety
/// Only integers may have it.
pub unsafe trait Item: Copy {}
unsafe impl Item for u8 {}
unsafe impl Item for u32 {}

/// Zeroed items that the host has mapped for this value alone.
pub struct Region<T: Item> {
    start: NonNull<T>,
    length: usize,
    most: usize,
}

impl<T: Item> Region<T> {
    pub fn empty(most: usize) -> Self {
        Self { start: NonNull::dangling(), length: 0, most: most.min(1 << 32) }
    }

    #[inline(always)]
    pub fn view(&mut self) -> &mut [T] {
        // SAFETY: only `grow` changes these fields, and the borrow keeps it from being called.
        unsafe { core::slice::from_raw_parts_mut(self.start.as_ptr(), self.length) }
    }

    pub fn grow(&mut self, more: usize, f: Fuel) -> bool {
        if more == 0 || more > self.most - self.length {
            return more == 0;
        }
        let (old, new) = (self.length * size_of::<T>(), (self.length + more) * size_of::<T>());
        let moved = NonNull::new((host().grow)(self.start.as_ptr().cast(), old, new, f.left()));
        if let Some(start) = moved {
            self.start = start.cast();
            self.length += more;
        }
        moved.is_some()
    }
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
compile_error!("mapbox runs on x86-64 and aarch64");

pub trait Libm {
    fn ceil(a: Self) -> Self;
    fn floor(a: Self) -> Self;
    fn trunc(a: Self) -> Self;
    fn nearest(a: Self) -> Self;
}

macro_rules! float {
    ($float:ty, $hide:ident, $sqrt:ident $x86:literal $arm:literal, $($method:ident $name:ident)*) => {
        #[link(name = "m")]
        extern "C" {
            $(fn $name(a: $float) -> $float;)*
        }

        impl Libm for $float {$(
            #[inline(always)]
            fn $method(a: Self) -> Self {
                // SAFETY: each is defined for every number. Not all of them quieten a NaN.
                if a.is_nan() { a + a } else { unsafe { $name(a) } }
            }
        )*}

        /// Unlike libm's, this is no call, and so disturbs no register.
        #[inline(always)]
        pub fn $sqrt(mut a: $float) -> $float {
            // SAFETY: the instruction touches only that register.
            unsafe {
                #[cfg(target_arch = "x86_64")]
                core::arch::asm!($x86, inout(xmm_reg) a, options(pure, nomem, nostack));
                #[cfg(target_arch = "aarch64")]
                core::arch::asm!($arm, inout(vreg) a, options(pure, nomem, nostack));
            }
            a
        }

        /// Its argument, of which the optimiser then knows nothing.
        #[inline(always)]
        pub fn $hide(mut a: $float) -> $float {
            // SAFETY: there is no instruction.
            unsafe {
                #[cfg(target_arch = "x86_64")]
                core::arch::asm!("/* {} */", inout(xmm_reg) a, options(pure, nomem, nostack));
                #[cfg(target_arch = "aarch64")]
                core::arch::asm!("/* {:d} */", inout(vreg) a, options(pure, nomem, nostack));
            }
            a
        }
    };
}

float!(f32, hide_f32, sqrt_f32 "sqrtss {0}, {0}" "fsqrt {0:s}, {0:s}",
       ceil ceilf floor floorf trunc truncf nearest rintf);
float!(f64, hide_f64, sqrt_f64 "sqrtsd {0}, {0}" "fsqrt {0:d}, {0:d}",
       ceil ceil floor floor trunc trunc nearest rint);
