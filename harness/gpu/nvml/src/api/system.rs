//! Starting and ending, versions, and the handles of devices.

use std::ffi::c_char;
use std::sync::{Arc, Mutex};

use shakedown_cuda::{Handle, Lock, Out, Text};

use super::export::set_text;
use crate::{Card, Error, Node, Process, Result};

/// There is an entry for each `nvmlInit` that has had no `nvmlShutdown`.
static USERS: Mutex<Vec<Arc<Node>>> = Mutex::new(Vec::new());

pub fn node() -> Result<Arc<Node>> {
    USERS.locked().last().cloned().ok_or(Error::UNINITIALIZED)
}

/// A handle is a card's index plus one, with this bit if it stands for the card's MIG instance.
const INSTANCE: usize = 1 << 16;

pub fn handle_of(card: &Card) -> Handle {
    Handle(card.index as usize + 1 + INSTANCE * usize::from(card.is_instance))
}

/// Answers a question about the card of a handle.
pub fn with_card<T>(device: Handle, answer: impl FnOnce(Card) -> Result<T>) -> Result<T> {
    let index = (device.0 & !INSTANCE)
        .checked_sub(1)
        .and_then(|it| it.try_into().ok());
    let node = node()?;
    let card = node.card(index.ok_or(Error::INVALID_ARGUMENT)?, "nvmlDeviceGet")?;
    answer(match device.0 & INSTANCE {
        0 => card,
        _ => card.instance().ok_or(Error::INVALID_ARGUMENT)?,
    })
}

fn set_handle(
    device: Out<Handle>,
    is_instance: bool,
    find: impl FnOnce(&Node) -> Option<u32>,
) -> Result {
    let node = node()?;
    let card = node.card(find(&node).ok_or(Error::NOT_FOUND)?, "nvmlDeviceGetHandle")?;
    Ok(device.set(handle_of(&Card {
        is_instance,
        ..card
    }))?)
}

#[unsafe(export_name = "nvmlErrorString")]
extern "C" fn error_string(error: Error) -> *const c_char {
    error.message().as_ptr()
}

exports! {
    /// The flags change only when real cards are attached.
    fn nvmlInit | nvmlInit_v2 | nvmlInitWithFlags() {
        let node = Node::open()?;
        USERS.locked().push(node.into());
        Ok(())
    }

    fn nvmlShutdown() {
        USERS.locked().pop().map(drop).ok_or(Error::UNINITIALIZED)
    }

    fn nvmlSystemGetDriverVersion(text: Out<u8>, capacity: u32) {
        set_text(text, capacity, node()?.driver_version())
    }

    fn nvmlSystemGetNVMLVersion(text: Out<u8>, capacity: u32) {
        set_text(text, capacity, &node()?.library_version())
    }

    /// This one needs no `nvmlInit`.
    fn nvmlSystemGetCudaDriverVersion | nvmlSystemGetCudaDriverVersion_v2(version: Out<i32>) {
        let node = node().or_else(|_| Node::open().map(Arc::new))?;
        Ok(version.set(node.cuda_version())?)
    }

    fn nvmlSystemGetProcessName(pid: u32, text: Out<u8>, capacity: u32) {
        node()?;
        let name = match pid {
            Process::OTHER_JOB => Process::OTHER_JOBS_NAME.into(),
            _ => std::fs::read_link(format!("/proc/{pid}/exe")).map_err(|_| Error::NOT_FOUND)?,
        };
        // SAFETY: the caller gave the capacity of its buffer. A long name is cut, as documented.
        unsafe { text.set_text(&name.to_string_lossy(), capacity as usize) }?;
        Ok(())
    }

    fn nvmlDeviceGetCount | nvmlDeviceGetCount_v2(count: Out<u32>) {
        Ok(count.set(node()?.count())?)
    }

    fn nvmlDeviceGetHandleByIndex | nvmlDeviceGetHandleByIndex_v2(index: u32, device: Out<Handle>) {
        set_handle(device, false, |_| Some(index))
    }

    fn nvmlDeviceGetHandleByUUID(uuid: Text, device: Out<Handle>) {
        let uuid = uuid.name()?;
        let mig = uuid.starts_with("MIG-");
        set_handle(device, mig, |node| node.index_of_uuid(uuid, mig))
    }

    fn nvmlDeviceGetHandleByPciBusId | nvmlDeviceGetHandleByPciBusId_v2(
        id: Text, device: Out<Handle>
    ) {
        let id = id.name()?;
        set_handle(device, false, |node| node.index_of_pci_id(id))
    }
}
