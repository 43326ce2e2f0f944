//! Stream capture, and the calls that it forbids. A forbidden call also invalidates the capture.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Mutex;

use shakedown_cuda::{Handle, Lock, Result, Status, require};

use super::{Graph, Task, store};
use crate::handles;
use crate::stream::{NON_BLOCKING, Stream};

/// `CUstreamCaptureMode`.
pub const GLOBAL: u32 = 0;
pub const RELAXED: u32 = 2;

static CAPTURES: Mutex<Vec<Capture>> = Mutex::new(Vec::new());

thread_local! {
    /// Which captures keep this thread from unsafe calls.
    pub static THREAD_MODE: Cell<u32> = const { Cell::new(GLOBAL) };
}

pub struct Capture {
    pub id: Handle,
    pub graph: Handle,
    pub is_valid: bool,
    /// The graph was made for the capture, and so goes if that fails.
    owns_graph: bool,
    origin: Handle,
    thread: libc::pthread_t,
    mode: u32,
    members: BTreeMap<Handle, Member>,
    /// The events that were last recorded here, and the nodes that each stands for.
    events: BTreeMap<Handle, Vec<Handle>>,
}

struct Member {
    context: Handle,
    blocking: bool,
    /// The nodes that the stream's next one will depend on.
    frontier: Vec<Handle>,
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

impl Capture {
    /// The stream joins the capture if it is not in it.
    pub fn frontier(&mut self, stream: &Stream) -> &mut Vec<Handle> {
        let member = self.members.entry(stream.id).or_insert(Member {
            context: stream.context.handle,
            blocking: stream.flags & NON_BLOCKING == 0,
            frontier: Vec::new(),
        });
        &mut member.frontier
    }

    pub fn follow(&mut self, stream: &Stream, nodes: &[Handle]) {
        let frontier = self.frontier(stream);
        for node in nodes {
            if !frontier.contains(node) {
                frontier.push(*node);
            }
        }
    }

    pub fn check(&self) -> Result {
        self.is_valid
            .then_some(())
            .ok_or(Status::STREAM_CAPTURE_INVALIDATED)
    }

    fn has(&self, stream: &Stream) -> bool {
        self.members.contains_key(&stream.id)
    }

    /// Whether the stream is the legacy one, and would wait for a stream of this capture.
    fn blocks(&self, stream: &Stream) -> bool {
        let mut members = self.members.values();
        stream.is_legacy() && members.any(|it| it.blocking && it.context == stream.context.handle)
    }

    fn finish(&self) -> Result {
        self.check()?;
        let origin = &self.members[&self.origin];
        let joined = store::with(self.graph, |graph| Ok(graph.ancestry(&origin.frontier)))?;
        let mut ends = self.members.values().flat_map(|member| &member.frontier);
        let is_joined = ends.all(|node| joined.contains(node));
        is_joined
            .then_some(())
            .ok_or(Status::STREAM_CAPTURE_UNJOINED)
    }

    fn abandon(self) {
        if self.owns_graph {
            _ = store::remove(self.graph);
        }
    }
}

/// Fails with `error` if it invalidates any capture.
fn forbid(captures: &mut [Capture], error: Status, test: impl Fn(&Capture) -> bool) -> Result {
    let mut outcome = Ok(());
    for capture in captures.iter_mut().filter(|capture| test(capture)) {
        (capture.is_valid, outcome) = (false, Err(error));
    }
    outcome
}

/// `into` is a graph of the program's, and the nodes in it to start from.
pub fn begin(stream: &Stream, mode: u32, into: Option<(Handle, &[Handle])>) -> Result {
    require(mode <= RELAXED)?;
    let mut captures = CAPTURES.locked();
    if stream.is_legacy() {
        return Err(Status::STREAM_CAPTURE_UNSUPPORTED);
    } else if captures.iter().any(|capture| capture.has(stream)) {
        return Err(Status::ILLEGAL_STATE);
    }
    let (graph, nodes) = into.unwrap_or_else(|| (store::add(Graph::new()), &[]));
    store::with(graph, |graph| graph.check_nodes(nodes))?;
    let mut capture = Capture {
        id: handles::fresh(),
        graph,
        is_valid: true,
        owns_graph: into.is_none(),
        origin: stream.id,
        thread: this_thread(),
        mode,
        members: BTreeMap::new(),
        events: BTreeMap::new(),
    };
    capture.follow(stream, nodes);
    captures.push(capture);
    Ok(())
}

/// Returns the graph.
pub fn end(stream: &Stream) -> Result<Handle> {
    let mut captures = CAPTURES.locked();
    let at = captures.iter().position(|capture| capture.has(stream));
    let at = at.ok_or(Status::ILLEGAL_STATE)?;
    let own = &mut captures[at..=at];
    forbid(own, Status::STREAM_CAPTURE_UNMATCHED, |it| {
        it.origin != stream.id
    })?;
    let is_foreign = |it: &Capture| it.mode != RELAXED && it.thread != this_thread();
    let allowed = forbid(own, Status::STREAM_CAPTURE_WRONG_THREAD, is_foreign);
    let capture = captures.remove(at);
    let outcome = allowed
        .and_then(|()| capture.finish())
        .map(|()| capture.graph);
    outcome.inspect_err(|_| capture.abandon())
}

/// Ends the captures that began in a stream which is gone.
pub fn forget(stream: Handle) {
    let mut captures = CAPTURES.locked();
    captures
        .extract_if(.., |it| it.origin == stream)
        .for_each(Capture::abandon);
}

/// Gives `None` if the stream is not capturing.
pub fn with<T>(
    stream: &Stream,
    action: impl FnOnce(&mut Capture) -> Result<T>,
) -> Result<Option<T>> {
    let mut captures = CAPTURES.locked();
    let capture = captures.iter_mut().find(|capture| capture.has(stream));
    capture.map(action).transpose()
}

/// Adds a task to the stream's graph, and returns whether there is one.
pub fn add(stream: &Stream, task: impl FnOnce(&mut Graph) -> Result<Task>) -> Result<bool> {
    let added = with(stream, |capture| {
        capture.check()?;
        let (graph, frontier) = (capture.graph, capture.frontier(stream));
        let node = store::with(graph, |graph| {
            let task = task(graph)?;
            graph.add(task, frontier)
        })?;
        *frontier = vec![node];
        Ok(())
    });
    Ok(added?.is_some())
}

/// Hears of every recording of an event, and returns whether this one is captured.
pub fn record(event: Handle, stream: &Stream) -> Result<bool> {
    let mut is_captured = false;
    for capture in CAPTURES.locked().iter_mut() {
        capture.events.remove(&event);
        if capture.has(stream) {
            capture.check()?;
            let nodes = capture.frontier(stream).clone();
            capture.events.insert(event, nodes);
            is_captured = true;
        }
    }
    Ok(is_captured)
}

/// Returns whether a wait is captured. `is_recorded` tells of an event that stands for real work.
pub fn wait(stream: &Stream, event: Handle, is_recorded: bool) -> Result<bool> {
    let mut captures = CAPTURES.locked();
    let own = captures.iter().position(|it| it.has(stream));
    let Some(source) = captures
        .iter()
        .position(|it| it.events.contains_key(&event))
    else {
        let is_isolated = |it: &Capture| is_recorded && it.has(stream);
        forbid(&mut captures, Status::STREAM_CAPTURE_ISOLATION, is_isolated)?;
        return Ok(own.is_some());
    };
    let is_involved = |it: &Capture| it.has(stream) || it.events.contains_key(&event);
    if stream.is_legacy() {
        forbid(&mut captures, Status::STREAM_CAPTURE_IMPLICIT, is_involved)?;
    } else if own.is_some_and(|own| own != source) {
        forbid(&mut captures, Status::STREAM_CAPTURE_MERGE, is_involved)?;
    }
    let capture = &mut captures[source];
    capture.check()?;
    capture.follow(stream, &capture.events[&event].clone());
    Ok(true)
}

/// Whether the stream is the legacy one, and unusable until a capture ends.
pub fn is_blocked(stream: &Stream) -> bool {
    CAPTURES
        .locked()
        .iter()
        .any(|capture| capture.blocks(stream))
}

/// Comes before real work in a stream, and before a wait for it.
pub fn check_stream(stream: &Stream) -> Result {
    let mut captures = CAPTURES.locked();
    forbid(&mut captures, Status::STREAM_CAPTURE_IMPLICIT, |it| {
        it.blocks(stream)
    })?;
    forbid(&mut captures, Status::STREAM_CAPTURE_UNSUPPORTED, |it| {
        it.has(stream)
    })
}

/// Comes before the host waits for an event.
pub fn check_event(event: Handle) -> Result {
    let has_event = |capture: &Capture| capture.events.contains_key(&event);
    forbid(&mut CAPTURES.locked(), Status::CAPTURED_EVENT, has_event)
}

/// Comes before the host waits for a whole context.
pub fn check_context(context: Handle) -> Result {
    let is_in_it = |capture: &Capture| capture.members.values().any(|it| it.context == context);
    forbid(
        &mut CAPTURES.locked(),
        Status::STREAM_CAPTURE_UNSUPPORTED,
        is_in_it,
    )
}

/// Comes before a call that a graph would not repeat, such as an allocation or a wait.
pub fn check_unsafe_call() -> Result {
    let mode = THREAD_MODE.get();
    let objects = |capture: &Capture| match capture.mode {
        _ if mode == RELAXED => false,
        RELAXED => false,
        GLOBAL if mode == GLOBAL => true,
        _ => capture.thread == this_thread(),
    };
    forbid(
        &mut CAPTURES.locked(),
        Status::STREAM_CAPTURE_UNSUPPORTED,
        objects,
    )
}
