//! The program's own resources, which graphs keep alive.

use std::sync::{Arc, LazyLock, Mutex};

use shakedown_cuda::Handle;
use shakedown_cuda::types::Address;

use crate::handles::Table;
use crate::stream::{Nature, Queue, Work};

/// The objects that the program itself still has references to.
pub static USER_OBJECTS: Table<UserObject> = Table::new();

pub struct UserObject {
    pub handle: Handle,
    pub destroy: unsafe extern "C" fn(Address),
    pub data: Address,
    /// The program's own. A graph's are clones of the [`Arc`].
    pub references: Mutex<u64>,
}

impl Drop for UserObject {
    /// The destructor runs on a thread of its own, where it can hold up no stream and no lock.
    fn drop(&mut self) {
        static DESTRUCTORS: LazyLock<Arc<Queue>> = LazyLock::new(Arc::default);
        let Self { destroy, data, .. } = *self;
        // Without a thread the object leaks, which is all that a caller could do about it.
        _ = DESTRUCTORS.submit(Work {
            nature: Nature::Callback,
            after: Vec::new(),
            // SAFETY: the program asked for this call.
            action: Box::new(move || unsafe { destroy(data) }),
        });
    }
}
