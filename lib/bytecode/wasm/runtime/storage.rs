//! Memory and tables. Every access goes through a slice, whose bounds rustc checks.

use crate::fuel::*;
use crate::shim::{call_host, trap, Item, Region};
use core::mem::size_of;
use core::ops::Range;

const PAGE: usize = 65536;
const TABLE_MOST: u64 = 10_000_000;
/// A bulk operation costs one instruction for each 8 bytes, or each element.
const BYTES_FOR_ONE: u64 = 8;

macro_rules! accesses {
    ($($type:ident $load:ident $($store:ident)?,)*) => {$(
        #[inline(always)]
        pub fn $load(memory: &[u8], address: u32, offset: u32, f: Fuel) -> $type {
            let at = address as usize + offset as usize;
            match memory.get(at..at + size_of::<$type>()).map(TryInto::try_into) {
                Some(Ok(bytes)) => $type::from_le_bytes(bytes),
                _ => outside_memory(f),
            }
        }
        $(
        #[inline(always)]
        pub fn $store(memory: &mut [u8], address: u32, offset: u32, value: $type, f: Fuel) {
            let at = address as usize + offset as usize;
            match memory.get_mut(at..at + size_of::<$type>()) {
                Some(bytes) => bytes.copy_from_slice(&value.to_le_bytes()),
                None => outside_memory(f),
            }
        }
        )?
    )*};
}

accesses! {
    i8 load_i8, u8 load_u8 store_u8, i16 load_i16, u16 load_u16 store_u16,
    i32 load_i32, u32 load_u32 store_u32, u64 load_u64 store_u64,
    f32 load_f32 store_f32, f64 load_f64 store_f64,
}

/// An imported global's value; or a memory's or a table's size, and the most that it may have.
pub fn imported(import: u32, f: Fuel) -> [u64; 2] {
    let mut slots = [0; 2];
    call_host(import, &mut slots, &mut [], f);
    slots
}

fn new_region<T: Item>(least: u64, most: u64, f: Fuel) -> Region<T> {
    let mut region = Region::empty(most as usize);
    if !region.grow(least as usize, f) {
        trap("its memory or a table is too large to make", f)
    }
    region
}

pub fn new_memory([least, most]: [u64; 2], f: Fuel) -> Region<u8> {
    new_region(least * PAGE as u64, most * PAGE as u64, f)
}

pub fn new_table([least, most]: [u64; 2], f: Fuel) -> Region<u32> {
    new_region(least, most.min(TABLE_MOST), f)
}

#[inline(always)]
pub fn pages(memory: &[u8]) -> u32 {
    (memory.len() / PAGE) as u32
}

pub fn grow_memory(memory: &mut Region<u8>, more: u32, f: Fuel) -> u32 {
    let before = pages(memory.view());
    if memory.grow(more as usize * PAGE, f) {
        before
    } else {
        u32::MAX
    }
}

pub fn grow_table(table: &mut Region<u32>, value: u32, more: u32, f: Fuel) -> (Fuel, u32) {
    let before = table.view().len() as u32;
    if table.grow(more as usize, f) {
        (fill(table.view(), before, value, more, f), before)
    } else {
        (f, u32::MAX)
    }
}

#[inline(always)]
pub fn element(table: &mut Region<u32>, index: u32, f: Fuel) -> &mut u32 {
    match table.view().get_mut(index as usize) {
        Some(element) => element,
        None => outside_table(f),
    }
}

#[inline(always)]
pub fn callee(table: &mut Region<u32>, index: u32, f: Fuel) -> u32 {
    match table.view().get(index as usize) {
        Some(&reference) => reference,
        None => undefined_element(f),
    }
}

pub fn bad_callee(reference: u32, f: Fuel) -> ! {
    match reference {
        0 => null_element(f),
        _ => wrong_callee(f),
    }
}

#[inline(always)]
fn span<T>(items: &[T], start: u32, length: u32, f: Fuel) -> Range<usize> {
    let range = start as usize..start as usize + length as usize;
    match (range.end <= items.len(), size_of::<T>()) {
        (true, _) => range,
        (false, 1) => outside_memory(f),
        (false, _) => outside_table(f),
    }
}

#[inline(always)]
fn pay_for<T>(length: u32, f: Fuel) -> Fuel {
    match size_of::<T>() {
        1 => f.pay((u64::from(length) + BYTES_FOR_ONE - 1) / BYTES_FOR_ONE),
        _ => f.pay(length.into()),
    }
}

#[inline]
pub fn fill<T: Item>(items: &mut [T], to: u32, value: T, length: u32, f: Fuel) -> Fuel {
    let to = span(items, to, length, f);
    let f = pay_for::<T>(length, f);
    items[to].fill(value);
    f
}

#[inline]
pub fn copy<T: Item>(items: &mut [T], to: u32, from: u32, length: u32, f: Fuel) -> Fuel {
    let (to, from) = (span(items, to, length, f), span(items, from, length, f));
    let f = pay_for::<T>(length, f);
    items.copy_within(from, to.start);
    f
}

pub fn init<T: Item>(items: &mut [T], source: &[T], to: u32, from: u32, n: u32, f: Fuel) -> Fuel {
    let (to, from) = (span(items, to, n, f), span(source, from, n, f));
    let f = pay_for::<T>(n, f);
    items[to].copy_from_slice(&source[from]);
    f
}

/// An active segment, which is no instruction and is free.
pub fn place<T: Item>(items: &mut [T], to: u32, segment: &[T], f: Fuel) {
    let to = span(items, to, segment.len() as u32, f);
    items[to].copy_from_slice(segment);
}

pub fn copy_table(
    tables: &mut [Region<u32>],
    target: usize,
    source: usize,
    to: u32,
    from: u32,
    length: u32,
    f: Fuel,
) -> Fuel {
    let (low, high) = tables.split_at_mut(target.max(source));
    let high = high[0].view();
    match low.get_mut(target.min(source)) {
        None => copy(high, to, from, length, f),
        Some(low) if target < source => init(low.view(), high, to, from, length, f),
        Some(low) => init(high, low.view(), to, from, length, f),
    }
}
