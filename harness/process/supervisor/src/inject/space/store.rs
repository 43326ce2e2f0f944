//! Where in its file a call puts how much, and how to make it put less.

use shakedown_tracer::procfs::Fields;
use shakedown_tracer::sys::{self, Arg};
use shakedown_tracer::{Edit, Remote};

use crate::calls::Call;

const IOVEC: u64 = size_of::<libc::iovec>() as u64;

pub struct Store {
    /// Where the data goes. `None` is the end of the file.
    pub offset: Option<u64>,
    pub length: u64,
    size: Size,
}

/// How the call gives its length.
enum Size {
    Argument(Arg<u64>),
    /// The call has this list of addresses and lengths.
    Vectors(sys::WriteVectors, Vec<[u64; 2]>),
    /// The call cannot be shortened.
    Fixed,
}

impl Store {
    /// Returns `None` if the call stores nothing, or must fail.
    pub fn of(call: &Call<'_>) -> Option<Self> {
        let offset_at = |pointer| match pointer {
            Remote(0) => Some(None),
            _ => call.thread.read_words(pointer).ok().map(|[it]| Some(it)),
        };
        let offset = sys::WriteAt::of(call).map(|write| *write.offset);
        let (fd, offset, length, size) = if let Some(write) = sys::Write::of(call) {
            (
                write.fd,
                offset,
                *write.length,
                Size::Argument(write.length),
            )
        } else if let Some(write) = sys::WriteVectors::of(call) {
            let vector = |index| call.thread.read_words(*write.vectors + index * IOVEC).ok();
            let vectors = (0..u64::min(*write.count, libc::UIO_MAXIOV as u64)).map(vector);
            let vectors = vectors.collect::<Option<Vec<[u64; 2]>>>()?;
            let length = vectors.iter().map(|it| it[1]).fold(0, u64::saturating_add);
            let offset = offset.filter(|&offset| offset != u64::MAX);
            (write.fd, offset, length, Size::Vectors(write, vectors))
        } else if let Some(copy) = sys::Transfer::of(call) {
            let left = left_to_copy(call, *copy.from, offset_at(*copy.from_offset)?)?;
            let offset = offset_at(sys::TransferTo::of(call).map_or(Remote(0), |to| *to.offset))?;
            (
                copy.to,
                offset,
                left.min(*copy.length),
                Size::Argument(copy.length),
            )
        } else {
            let reserves = |it: &sys::Allocate| *it.mode & !libc::FALLOC_FL_KEEP_SIZE == 0;
            let room = sys::Allocate::of(call).filter(reserves)?;
            (room.fd, Some(*room.offset), *room.length, Size::Fixed)
        };
        let (position, flags) = descriptor_state(call, *fd)?;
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
            Size::Argument(arg) => Some(vec![arg.set(length)]),
            Size::Vectors(write, vectors) => {
                let mut bytes = Vec::new();
                for &[address, size] in vectors {
                    let size = size.min(length);
                    bytes.extend([address, size].map(u64::to_ne_bytes).as_flattened());
                    length -= size;
                    if length == 0 {
                        break;
                    }
                }
                let count = write.count.set(bytes.len() as u64 / IOVEC);
                Some(vec![write.vectors.point_at(bytes), count])
            }
        }
    }
}

/// The position and the flags of a descriptor.
fn descriptor_state(call: &Call<'_>, fd: i32) -> Option<(u64, i32)> {
    let info = Fields::read(call.thread.tid(), format_args!("fdinfo/{fd}")).ok()?;
    Some((info.number("pos")?, info.in_base("flags", 8)? as i32))
}

/// Returns how much a copy's source still holds, since programs ask for far more.
fn left_to_copy(call: &Call<'_>, from: i32, offset: Option<u64>) -> Option<u64> {
    const PIPE_CAPACITY: u64 = 64 << 10;
    let source = call.targets().get(1)?.metadata()?;
    let offset = offset.or_else(|| Some(descriptor_state(call, from)?.0))?;
    Some(if source.is_file() {
        source.len().saturating_sub(offset)
    } else {
        PIPE_CAPACITY
    })
}
