//! Only the bytes that the header claims are read, and no false size claims much memory.

#![no_main]

use shakedown_cuda::fatbin::{self, HEADER};

fn unpack(image: &[u8]) -> Result<Vec<Result<Vec<u8>, fatbin::Error>>, fatbin::Error> {
    let entries = fatbin::read(image)?;
    Ok(entries.iter().map(fatbin::Entry::unpack).collect())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(code) = unpack(bytes) else {
        return;
    };
    // A driver is given only a pointer, and finds the end of the image in this way.
    let length = fatbin::length(&bytes[..HEADER]).expect("the whole image had a length");
    assert!(length >= HEADER);
    assert_eq!(unpack(&bytes[..length]), Ok(code));
});
