//! The pointers that C callers pass.
//!
//! Safe code cannot make these up: they arrive as arguments of an exported function, whose
//! caller promises that each is null or valid for the call, or come from a Rust reference.
//! C's types tell only whether a pointer may be written through, and so do these.

use std::ffi::{CStr, c_char};
use std::marker::PhantomData;
use std::{ptr, slice};

use crate::types::Address;
use crate::{Result, Status, require};

/// An opaque object of the driver's, such as a `CUstream`.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Handle(pub usize);

impl Handle {
    pub const NULL: Self = Self(0);
    pub const LEGACY_STREAM: Self = Self(1);
    pub const PER_THREAD_STREAM: Self = Self(2);
}

/// A `T *`: where a result goes.
#[repr(transparent)]
pub struct Out<'a, T>(*mut T, PhantomData<&'a mut T>);

impl<'a, T> Out<'a, T> {
    pub const NULL: Self = Self(ptr::null_mut(), PhantomData);

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    ///
    /// The address is 0, or that of a `T` for as long as the result is used.
    pub unsafe fn at(address: Address) -> Self {
        Self(address as *mut T, PhantomData)
    }

    /// For the many parameters that are read, yet not declared `const`.
    pub fn input(&self) -> In<'a, T> {
        In(self.0, PhantomData)
    }

    /// What is there now.
    pub fn get(&self) -> Result<T>
    where
        T: Copy,
    {
        require(!self.is_null())?;
        // SAFETY: the module's contract.
        Ok(unsafe { self.0.read_unaligned() })
    }

    pub fn set(&self, value: T) -> Result {
        require(!self.is_null())?;
        self.offer(value);
        Ok(())
    }

    /// Makes the value only if there is a place for it.
    pub fn set_with(&self, make: impl FnOnce() -> Result<T>) -> Result {
        require(!self.is_null())?;
        self.set(make()?)
    }

    /// Sets a result that the caller may decline with null.
    pub fn offer(&self, value: T) {
        if !self.is_null() {
            // SAFETY: the module's contract.
            unsafe { self.0.write_unaligned(value) }
        }
    }

    /// Sets consecutive elements.
    ///
    /// # Safety
    ///
    /// There must be room for `values`.
    pub unsafe fn set_all(&self, values: &[T]) -> Result {
        require(!self.is_null())?;
        // SAFETY: the caller's promise. Bytes are copied, so alignment does not matter.
        unsafe {
            ptr::copy(
                values.as_ptr().cast::<u8>(),
                self.0.cast(),
                size_of_val(values),
            )
        };
        Ok(())
    }

    /// # Safety
    ///
    /// There must be `length` elements, which nothing else uses meanwhile.
    pub unsafe fn first_mut(&self, length: usize) -> Result<&'a mut [T]> {
        require(!self.is_null() && self.0.is_aligned())?;
        // SAFETY: the caller's promise.
        Ok(unsafe { slice::from_raw_parts_mut(self.0, length) })
    }
}

impl Out<'_, u8> {
    /// Writes as much of `text` as fits, with a terminator, and returns how much that was.
    ///
    /// # Safety
    ///
    /// There must be room for `capacity` bytes.
    pub unsafe fn set_text(&self, text: &str, capacity: usize) -> Result<usize> {
        let length = text
            .len()
            .min(capacity.checked_sub(1).ok_or(Status::INVALID_VALUE)?);
        // SAFETY: `length` is less than `capacity`.
        unsafe { self.set_all(&[&text.as_bytes()[..length], &[0]].concat())? };
        Ok(length)
    }
}

impl<'a, T> From<&'a mut T> for Out<'a, T> {
    fn from(place: &'a mut T) -> Self {
        Self(place, PhantomData)
    }
}

impl<'a, T, const N: usize> From<&'a mut [T; N]> for Out<'a, T> {
    fn from(places: &'a mut [T; N]) -> Self {
        Self(places.as_mut_ptr(), PhantomData)
    }
}

impl<T> Clone for Out<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<'_, T> {}

/// Makes a call that has one result, and returns that.
pub fn fetch<T: Default>(call: impl FnOnce(Out<T>) -> Result) -> Result<T> {
    let mut result = T::default();
    call((&mut result).into()).map(|()| result)
}

/// A `const T *`: one value, or the start of an array whose length is known otherwise.
#[repr(transparent)]
pub struct In<'a, T>(*const T, PhantomData<&'a T>);

impl<'a, T> In<'a, T> {
    pub const NULL: Self = Self(ptr::null(), PhantomData);

    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// # Safety
    ///
    /// The address is 0, or that of a `T` for as long as the result is used.
    pub unsafe fn at(address: Address) -> Self {
        Self(address as *const T, PhantomData)
    }

    pub fn get(&self) -> Result<&'a T> {
        // SAFETY: the module's contract.
        Ok(&unsafe { self.first(1) }?[0])
    }

    /// # Safety
    ///
    /// The array must have at least `length` elements.
    pub unsafe fn first(&self, length: usize) -> Result<&'a [T]> {
        if length == 0 {
            return Ok(&[]);
        }
        require(!self.is_null() && self.0.is_aligned())?;
        // SAFETY: the caller's promise.
        Ok(unsafe { slice::from_raw_parts(self.0, length) })
    }
}

impl<T> Clone for In<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<'_, T> {}

impl<'a, T> From<&'a T> for In<'a, T> {
    fn from(value: &'a T) -> Self {
        Self(value, PhantomData)
    }
}

/// A C string.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Text<'a>(*const c_char, PhantomData<&'a CStr>);

impl<'a> Text<'a> {
    pub const NULL: Self = Self(ptr::null(), PhantomData);

    pub fn get(self) -> Result<&'a CStr> {
        require(!self.0.is_null())?;
        // SAFETY: the module's contract.
        Ok(unsafe { CStr::from_ptr(self.0) })
    }

    /// The name of a symbol. One that is not UTF-8 names nothing.
    pub fn name(self) -> Result<&'a str> {
        self.get()?.to_str().map_err(|_| Status::NOT_FOUND)
    }
}

impl<'a> From<&'a CStr> for Text<'a> {
    fn from(text: &'a CStr) -> Self {
        Self(text.as_ptr(), PhantomData)
    }
}
