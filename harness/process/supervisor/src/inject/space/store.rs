//! Where in its file a call puts how much, and how to make it put less.

use shakedown_tracer::procfs::Fields;
use shakedown_tracer::sys::{self, Arg};
use shakedown_tracer::{Edit, Remote, Stopped};

use crate::calls::Call;
use crate::inject::PAGE;

const IOVEC: u64 = size_of::<libc::iovec>() as u64;

pub struct Store {
    /// Where the data goes. `None` is the end of the file.
    pub offset: Option<u64>,
    pub length: u64,
    size: Size,
    /// The flags of the descriptor.
    flags: i32,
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
            let vectors = read_vectors(call.thread, write.vectors.0, *write.count)?;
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
            const RESERVING: i32 = libc::FALLOC_FL_KEEP_SIZE
                | libc::FALLOC_FL_ZERO_RANGE
                | libc::FALLOC_FL_UNSHARE_RANGE;
            let reserves = |it: &sys::Allocate| *it.mode & !RESERVING == 0;
            let room = sys::Allocate::of(call).filter(reserves)?;
            (room.fd, Some(*room.offset), *room.length, Size::Fixed)
        };
        let (position, flags) = descriptor_state(call, *fd)?;
        let appends = flags & libc::O_APPEND != 0 && !matches!(size, Size::Fixed);
        (flags & libc::O_ACCMODE != libc::O_RDONLY && length > 0).then_some(Self {
            offset: (!appends).then(|| offset.unwrap_or(position)),
            length,
            size,
            flags,
        })
    }

    /// How much the call can store if `fits` bytes have room.
    pub fn part(&self, fits: u64) -> u64 {
        match self.size {
            Size::Fixed => 0,
            _ => in_blocks(fits, self.flags),
        }
    }

    /// The edits that make the call store only a [part](Self::part).
    pub fn shortened(&self, mut length: u64) -> Vec<Edit> {
        match &self.size {
            Size::Fixed => Vec::new(),
            Size::Argument(arg) => vec![arg.set(length)],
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
                vec![write.vectors.point_at(bytes), count]
            }
        }
    }

    /// The edits that make the call store what follows its first `head` bytes, once those are stored.
    pub fn continued(&self, call: &Call<'_>, mut head: u64) -> Vec<Edit> {
        // A copy between files has moved its own offsets on.
        let offset = sys::WriteAt::of(call).filter(|it| *it.offset != u64::MAX);
        let mut edits = Vec::from_iter(offset.map(|it| it.offset.set(*it.offset + head)));
        edits.extend(sys::Write::of(call).map(|it| it.buffer.advance(head)));
        match &self.size {
            Size::Fixed => return Vec::new(),
            Size::Argument(arg) => edits.push(arg.set(**arg - head)),
            Size::Vectors(write, vectors) => {
                let mut bytes = Vec::new();
                for &[address, size] in vectors {
                    let done = size.min(head);
                    bytes.extend(
                        [address + done, size - done]
                            .map(u64::to_ne_bytes)
                            .as_flattened(),
                    );
                    head -= done;
                }
                edits.push(write.vectors.point_at(bytes));
            }
        }
        edits
    }
}

/// A write that goes round the page cache must end on a block, also when it is short.
pub fn in_blocks(length: u64, flags: i32) -> u64 {
    match flags & libc::O_DIRECT {
        0 => length,
        _ => length / PAGE * PAGE,
    }
}

/// Reads a list of addresses and lengths.
pub fn read_vectors(thread: &Stopped, list: u64, count: u64) -> Option<Vec<[u64; 2]>> {
    let vector = |index| thread.read_words(Remote(list) + index * IOVEC).ok();
    (0..count.min(libc::UIO_MAXIOV as u64))
        .map(vector)
        .collect()
}

/// The position and the flags of a descriptor.
pub fn descriptor_state(call: &Call<'_>, fd: i32) -> Option<(u64, i32)> {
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
