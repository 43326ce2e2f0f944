//! Descriptors, which are lists of attributes. A program may keep one in its own memory and copy
//! it, so each is plain data, and no larger than NVIDIA's.

use shakedown_cuda::types::Address;
use shakedown_cuda::{In, Out};

use crate::status::{Result, lacks, require};

/// An attribute's number, its size, and its default value.
type Field = (u32, usize, i64);

pub trait Descriptor: Copy {
    const NAME: &str;
    const FIELDS: &[Field];
    const EMPTY: Self;

    fn bytes(&mut self) -> &mut [u8];

    fn field(&mut self, attribute: u32) -> Result<&mut [u8]> {
        let mut offset = 0;
        for &(number, size, _) in Self::FIELDS {
            if number == attribute {
                return Ok(&mut self.bytes()[offset..][..size]);
            }
            offset += size;
        }
        Err(lacks(&format!("attribute {attribute} of {}", Self::NAME)))
    }

    fn new(given: &[(u32, i64)]) -> Self {
        let mut new = Self::EMPTY;
        let defaults = Self::FIELDS
            .iter()
            .map(|&(number, _, value)| (number, value));
        for (attribute, value) in defaults.chain(given.iter().copied()) {
            let field = new.field(attribute).expect("the attribute is in the table");
            field.copy_from_slice(&value.to_le_bytes()[..field.len()]);
        }
        new
    }

    /// Reads an attribute as a signed number.
    fn get(mut self, attribute: u32) -> i64 {
        let field = self
            .field(attribute)
            .expect("the attribute is in the table");
        let mut bytes = [0; 8];
        bytes[8 - field.len()..].copy_from_slice(field);
        i64::from_le_bytes(bytes) >> (64 - 8 * field.len())
    }
}

macro_rules! descriptors {
    ($($name:ident($room:literal) $title:literal, $set:ident $get:ident: $fields:expr;)*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy)]
        pub struct $name([u8; $room]);

        impl Descriptor for $name {
            const NAME: &str = $title;
            const FIELDS: &[Field] = &$fields;
            const EMPTY: Self = Self([0; $room]);

            fn bytes(&mut self) -> &mut [u8] {
                &mut self.0
            }
        }

        exports! {
            fn $set(descriptor: Out<$name>, attribute: u32, value: In<u8>, size: usize) {
                let mut changed = descriptor.get()?;
                let field = changed.field(attribute)?;
                require(size == field.len())?;
                // SAFETY: the caller gives the size of its value.
                field.copy_from_slice(unsafe { value.first(size) }?);
                Ok(descriptor.set(changed)?)
            }

            fn $get(descriptor: Out<$name>, attribute: u32, value: Out<u8>, size: usize, written: Out<usize>) {
                let mut descriptor = descriptor.get()?;
                let field = descriptor.field(attribute)?;
                written.offer(field.len());
                if size == 0 {
                    return require(!written.is_null());
                }
                require(size == field.len())?;
                // SAFETY: the caller gives the size of its buffer.
                Ok(unsafe { value.set_all(field) }?)
            }
        }
    )*};
}

impl Layout {
    pub const TYPE: u32 = 0;
    pub const ORDER: u32 = 1;
    pub const ROWS: u32 = 2;
    pub const COLUMNS: u32 = 3;
    pub const LEADING: u32 = 4;
    pub const BATCH_COUNT: u32 = 5;
    pub const BATCH_STRIDE: u32 = 6;
    pub const PLANE_OFFSET: u32 = 7;
    pub const BATCH_MODE: u32 = 8;

    fn of(kind: u32, rows: i64, columns: i64, leading: i64) -> Self {
        let shape = [
            (Self::ROWS, rows),
            (Self::COLUMNS, columns),
            (Self::LEADING, leading),
        ];
        Self::new(&[(Self::TYPE, kind.into()), shape[0], shape[1], shape[2]])
    }
}

impl Matmul {
    pub const COMPUTE_TYPE: u32 = 0;
    pub const SCALE_TYPE: u32 = 1;
    pub const POINTER_MODE: u32 = 2;
    pub const TRANSA: u32 = 3;
    pub const TRANSB: u32 = 4;
    pub const EPILOGUE: u32 = 7;
    pub const BIAS: u32 = 8;
    pub const BIAS_STRIDE: u32 = 10;
    pub const BIAS_TYPE: u32 = 26;
    /// These would change the result if they were set: a transposed C, a triangle, and the scales.
    pub const LACKING: [u32; 10] = [5, 6, 17, 18, 19, 20, 21, 36, 39, 40];

    fn of(compute: u32, scale: u32) -> Self {
        Self::new(&[
            (Self::COMPUTE_TYPE, compute.into()),
            (Self::SCALE_TYPE, scale.into()),
        ])
    }
}

descriptors! {
    Layout(64) "cublasLtMatrixLayout_t", cublasLtMatrixLayoutSetAttribute cublasLtMatrixLayoutGetAttribute: [
        (0, 4, 0), (1, 4, 0), (2, 8, 0), (3, 8, 0), (4, 8, 0), (5, 4, 1), (6, 8, 0), (7, 8, 0), (8, 4, 0),
    ];
    Matmul(256) "cublasLtMatmulDesc_t", cublasLtMatmulDescSetAttribute cublasLtMatmulDescGetAttribute: [
        (0, 4, 0), (1, 4, 0), (2, 4, 0), (3, 4, 0), (4, 4, 0), (5, 4, 0), (6, 4, 2), (7, 4, 1), (8, 8, 0),
        (10, 8, 0), (11, 8, 0), (12, 8, 0), (13, 8, 0), (14, 8, 0), (15, 4, 0), (17, 8, 0), (18, 8, 0),
        (19, 8, 0), (20, 8, 0), (21, 8, 0), (22, 4, -1), (23, 8, 0), (24, 8, 0), (25, 1, 0), (26, 4, -1),
        (31, 4, 0), (32, 4, 0), (33, 4, 0), (34, 4, 0), (35, 4, 0), (36, 8, 0), (37, 4, 0), (38, 8, 0),
        (39, 8, 0), (40, 8, 0),
    ];
    Preference(64) "cublasLtMatmulPreference_t", cublasLtMatmulPreferenceSetAttribute cublasLtMatmulPreferenceGetAttribute: [
        (0, 4, 0), (1, 8, 0), (3, 4, 7), (5, 4, 256), (6, 4, 256), (7, 4, 256), (8, 4, 256), (9, 4, 0), (12, 8, -1),
    ];
    Algorithm(64) "cublasLtMatmulAlgo_t", cublasLtMatmulAlgoConfigSetAttribute cublasLtMatmulAlgoConfigGetAttribute: [
        (0, 4, 0), (1, 4, 0), (2, 4, 1), (3, 4, 0), (4, 4, 0), (5, 4, 0), (6, 4, 0), (7, 2, 0), (8, 2, 0),
    ];
}

/// The C heap holds it, so any copy of this library can destroy it.
fn create<T>(result: Out<Address>, descriptor: T) -> Result {
    require(!result.is_null())?;
    // SAFETY: the block has the descriptor's size.
    unsafe {
        let place = malloc(size_of::<T>());
        Out::at(place)
            .set(descriptor)
            .map_err(|_| crate::status::Status::ALLOC_FAILED)?;
        Ok(result.set(place)?)
    }
}

fn initialise<T>(result: Out<T>, room: usize, descriptor: T) -> Result {
    require(room >= size_of::<T>())?;
    Ok(result.set(descriptor)?)
}

unsafe extern "C" {
    fn malloc(size: usize) -> Address;
    fn free(block: Address);
}

exports! {
    fn cublasLtMatrixLayoutCreate(result: Out<Address>, kind: u32, rows: i64, columns: i64, leading: i64) {
        create(result, Layout::of(kind, rows, columns, leading))
    }

    fn cublasLtMatrixLayoutInit_internal(
        result: Out<Layout>, room: usize, kind: u32, rows: i64, columns: i64, leading: i64
    ) {
        initialise(result, room, Layout::of(kind, rows, columns, leading))
    }

    fn cublasLtMatmulDescCreate(result: Out<Address>, compute: u32, scale: u32) {
        create(result, Matmul::of(compute, scale))
    }

    fn cublasLtMatmulDescInit_internal(result: Out<Matmul>, room: usize, compute: u32, scale: u32) {
        initialise(result, room, Matmul::of(compute, scale))
    }

    fn cublasLtMatmulPreferenceCreate(result: Out<Address>) {
        create(result, Preference::new(&[]))
    }

    fn cublasLtMatmulPreferenceInit_internal(result: Out<Preference>, room: usize) {
        initialise(result, room, Preference::new(&[]))
    }

    fn cublasLtMatrixLayoutDestroy | cublasLtMatmulDescDestroy | cublasLtMatmulPreferenceDestroy(
        descriptor: Address
    ) {
        // SAFETY: the caller passes null, or what `create` gave it.
        unsafe { free(descriptor) };
        Ok(())
    }
}
