//! Why a launch stopped early.

use std::fmt;

/// The first failure of a launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trap {
    pub kind: TrapKind,
    pub kernel: String,
    pub block: [u32; 3],
    pub thread: [u32; 3],
    /// The failing line and then its callers. Empty without `-lineinfo` or `-G`.
    pub source: Vec<SourceLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TrapKind {
    /// Outside every allocation, or a write to a read-only one.
    #[error("illegal {0}")]
    IllegalAddress(Access),
    #[error("misaligned {0}")]
    Misaligned(Access),
    #[error("{file}:{line}: {function}: Assertion `{condition}` failed")]
    Assert {
        condition: String,
        file: String,
        line: u32,
        function: String,
    },
    #[error("trap instruction")]
    Trap,
    /// It stops no launch: see [`Device::divided_by_zero`](crate::Device::divided_by_zero).
    #[error("integer division by zero")]
    DivisionByZero,
    #[error("stack overflow")]
    StackOverflow,
    #[error("call of {0:#x}, which is not a function of that signature")]
    BadCall(u64),
    #[error("free of {0:#x}, which did not come from malloc")]
    BadFree(u64),
    #[error("deadlock: threads wait at barriers that the others never reach")]
    Deadlock,
    /// The launch's shape or parameter bytes do not fit the kernel.
    #[error("invalid launch: {0}")]
    BadLaunch(&'static str),
    #[error("cancelled")]
    Cancelled,
    /// The host refused memory for registers, or for shared or local memory.
    #[error("out of host memory")]
    OutOfHostMemory,
    /// Names what the executor lacks or cannot read. Never the program's fault.
    #[error("unsupported {0}")]
    Unsupported(String),
}

/// A memory access that failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub space: Space,
    /// For a space other than global, the offset into it.
    pub address: u64,
    pub size: u32,
    pub write: bool,
}

/// Constant memory is part of the global space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Global,
    Shared,
    Local,
    Parameter,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

impl fmt::Display for Trap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([bx, by, bz], [tx, ty, tz]) = (self.block, self.thread);
        write!(f, "{} in kernel {}", self.kind, self.kernel)?;
        write!(f, ", block ({bx},{by},{bz}), thread ({tx},{ty},{tz})")?;
        for (depth, SourceLine { file, line }) in self.source.iter().take(4).enumerate() {
            let link = if depth == 0 { "at" } else { "from" };
            write!(f, ", {link} {file}:{line}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Trap {}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.write { "write" } else { "read" };
        let space = match self.space {
            Space::Global => "global",
            Space::Shared => "shared",
            Space::Local => "local",
            Space::Parameter => "parameter",
        };
        let Self { size, address, .. } = self;
        write!(f, "{size}-byte {verb} of {space} memory at {address:#x}")
    }
}
