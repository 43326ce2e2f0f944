//! Where in its file a call puts how much, and how to make it put less.

use shakedown_tracer::procfs::Fields;
use shakedown_tracer::{Remote, Sysno};

use crate::calls::Call;
use crate::inject::Edit;

const IOVEC: u64 = size_of::<libc::iovec>() as u64;

pub struct Store {
    /// `None` is the end of the file.
    pub offset: Option<u64>,
    pub length: u64,
    size: Size,
}

/// How the call gives its length.
enum Size {
    Argument(usize),
    /// Addresses and lengths, at argument 1.
    Vectors(Vec<[u64; 2]>),
    /// It is all or nothing.
    Fixed,
}

impl Store {
    /// `None` if the call stores nothing, or must fail.
    pub fn of(call: &Call<'_>) -> Option<Self> {
        let [_, b, c, d, e, _] = call.args;
        let offset_at = |pointer| match pointer {
            0 => Some(None),
            _ => call
                .thread
                .read_words(Remote(pointer))
                .ok()
                .map(|[it]| Some(it)),
        };
        let (fd, offset, length, size) = match call.number {
            Sysno::write => (0, None, c, Size::Argument(2)),
            Sysno::pwrite64 => (0, Some(d), c, Size::Argument(2)),
            Sysno::writev | Sysno::pwritev | Sysno::pwritev2 => {
                let vector = |index| call.thread.read_words(Remote(b) + index * IOVEC).ok();
                let vectors = (0..c.min(libc::UIO_MAXIOV as u64)).map(vector);
                let vectors = vectors.collect::<Option<Vec<[u64; 2]>>>()?;
                let length = vectors
                    .iter()
                    .fold(0, |sum, [_, length]| length.saturating_add(sum));
                let positioned = call.number != Sysno::writev && d != u64::MAX;
                (0, positioned.then_some(d), length, Size::Vectors(vectors))
            }
            Sysno::fallocate if call.int(1) & !libc::FALLOC_FL_KEEP_SIZE == 0 => {
                (0, Some(c), d, Size::Fixed)
            }
            Sysno::sendfile => (
                0,
                None,
                d.min(left_to_copy(call, 1, offset_at(c)?)?),
                Size::Argument(3),
            ),
            Sysno::copy_file_range | Sysno::splice => {
                let length = e.min(left_to_copy(call, 0, offset_at(b)?)?);
                (2, offset_at(d)?, length, Size::Argument(4))
            }
            _ => return None,
        };
        let (position, flags) = descriptor_state(call, fd)?;
        let appends = flags & libc::O_APPEND != 0 && !matches!(size, Size::Fixed);
        (flags & libc::O_ACCMODE != libc::O_RDONLY && length > 0).then_some(Self {
            offset: (!appends).then(|| offset.unwrap_or(position)),
            length,
            size,
        })
    }

    /// The edits that make the call store only its first `length` bytes, if it can.
    pub fn shortened(&self, mut length: u64) -> Option<Vec<Edit>> {
        match &self.size {
            _ if length == 0 => None,
            Size::Fixed => None,
            &Size::Argument(arg) => Some(vec![Edit::Value { arg, value: length }]),
            Size::Vectors(vectors) => {
                let mut bytes = Vec::new();
                for &[address, size] in vectors {
                    let size = size.min(length);
                    bytes.extend([address, size].map(u64::to_ne_bytes).as_flattened());
                    length -= size;
                    if length == 0 {
                        break;
                    }
                }
                let value = bytes.len() as u64 / IOVEC;
                Some(vec![
                    Edit::Data { arg: 1, bytes },
                    Edit::Value { arg: 2, value },
                ])
            }
        }
    }
}

/// The position and the flags of the descriptor in argument `arg`.
fn descriptor_state(call: &Call<'_>, arg: usize) -> Option<(u64, i32)> {
    let info = Fields::read(call.thread.tid(), format_args!("fdinfo/{}", call.int(arg))).ok()?;
    Some((info.number("pos")?, info.in_base("flags", 8)? as i32))
}

/// Programs ask to copy far more than their source holds.
fn left_to_copy(call: &Call<'_>, source_arg: usize, offset: Option<u64>) -> Option<u64> {
    const PIPE_CAPACITY: u64 = 64 << 10;
    let source = call.targets().get(1)?.metadata()?;
    let offset = offset.or_else(|| Some(descriptor_state(call, source_arg)?.0))?;
    Some(if source.is_file() {
        source.len().saturating_sub(offset)
    } else {
        PIPE_CAPACITY
    })
}
