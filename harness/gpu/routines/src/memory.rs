//! Device memory, as a routine sees it while it runs.

use std::marker::PhantomData;
use std::slice;

use half::f16;
use half::slice::HalfFloatSliceExt;
use shakedown_cuda::routine::{Bytes, Reach};
use shakedown_cuda::types::Address;

use crate::{Type, Value};

pub struct Memory<'a>(pub(crate) &'a Reach);

/// The driver has failed the launch, and the routine has nothing more to do.
pub struct Stopped;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

/// Elements that have been checked as a whole.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    start: *mut u8,
    kind: Type,
    length: usize,
    access: Access,
    memory: PhantomData<&'a ()>,
}

impl Memory<'_> {
    pub fn array(
        &self,
        address: Address,
        kind: Type,
        length: usize,
        access: Access,
    ) -> Result<Array<'_>, Stopped> {
        let bytes = Bytes {
            address,
            length: length.saturating_mul(kind.size()) as u64,
            alignment: kind.real().size() as u32,
            write: access == Access::Write,
        };
        let start = match length {
            0 => std::ptr::dangling_mut(),
            // SAFETY: the state is the driver's own, and the routine is still running.
            _ => unsafe { (self.0.locate)(self.0.state, &bytes) },
        };
        let array = Array {
            start,
            kind,
            length,
            access,
            memory: PhantomData,
        };
        (!start.is_null()).then_some(array).ok_or(Stopped)
    }

    pub fn read(&self, address: Address, kind: Type) -> Result<Value, Stopped> {
        Ok(self.array(address, kind, 1, Access::Read)?.get(0))
    }

    pub fn write(&self, address: Address, kind: Type, value: Value) -> Result<(), Stopped> {
        self.array(address, kind, 1, Access::Write)?.set(0, value);
        Ok(())
    }

    /// Reads an entry in an array of pointers.
    pub fn pointer(&self, array: Address, index: usize) -> Result<Address, Stopped> {
        let entry = array.wrapping_add(8 * index as u64);
        let entry = self.array(entry, Type::I64, 1, Access::Read)?;
        // SAFETY: the driver has checked the eight bytes and their alignment.
        Ok(unsafe { entry.start.cast::<Address>().read() })
    }
}

impl Array<'_> {
    #[inline]
    fn place(&self, index: usize) -> *mut u8 {
        assert!(index < self.length);
        self.start.wrapping_add(index * self.kind.size())
    }

    #[inline]
    pub fn get(&self, index: usize) -> Value {
        // SAFETY: the element is within what the driver has checked.
        unsafe { self.kind.read(self.place(index)) }
    }

    #[inline]
    pub fn set(&self, index: usize, value: Value) {
        assert!(self.access == Access::Write);
        // SAFETY: the element is within what the driver has checked for writing.
        unsafe { self.kind.write(self.place(index), value) }
    }

    /// Reads consecutive real elements, faster than [`Array::get`] would.
    pub fn get_singles(&self, first: usize, values: &mut [f32]) {
        assert!(values.len() <= self.length - first);
        let (start, count) = (self.place(first), values.len());
        // SAFETY: the elements are within what the driver has checked, and aligned.
        unsafe {
            match self.kind {
                Type::F32 => values.copy_from_slice(slice::from_raw_parts(start.cast(), count)),
                Type::F16 => {
                    slice::from_raw_parts(start.cast::<f16>(), count).convert_to_f32_slice(values)
                }
                _ => (first..)
                    .zip(values)
                    .for_each(|(index, value)| *value = self.get(index).re as f32),
            }
        }
    }
}
