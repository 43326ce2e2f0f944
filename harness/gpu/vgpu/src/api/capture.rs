//! Beginning, ending and inspecting stream capture.

use shakedown_cuda::types::EdgeData;
use shakedown_cuda::{Handle, In, Out, Result, Status, require};

use super::graph::check_edges;
use crate::graph::capture::{self, GLOBAL, RELAXED, THREAD_MODE};
use crate::graph::store;
use crate::report;
use crate::stream::Stream;

/// `CUstreamCaptureStatus`.
const NONE: u32 = 0;
const ACTIVE: u32 = 1;
const INVALIDATED: u32 = 2;

pub fn cuStreamBeginCapture(stream: Handle) -> Result {
    cuStreamBeginCapture_v2(stream, GLOBAL)
}

pub fn cuStreamBeginCapture_v2(stream: Handle, mode: u32) -> Result {
    capture::begin(&Stream::get(stream)?, mode, None)
}

pub fn cuStreamBeginCaptureToGraph(
    stream: Handle,
    graph: Handle,
    nodes: In<Handle>,
    edges: In<EdgeData>,
    count: usize,
    mode: u32,
) -> Result {
    check_edges(edges, count)?;
    // SAFETY: the caller gives the length of its array.
    let nodes = unsafe { nodes.first(count)? };
    capture::begin(&Stream::get(stream)?, mode, Some((graph, nodes)))
}

pub fn cuStreamEndCapture(stream: Handle, graph: Out<Handle>) -> Result {
    graph.offer(Handle::NULL);
    graph.offer(capture::end(&Stream::get(stream)?)?);
    Ok(())
}

pub fn cuStreamIsCapturing(stream: Handle, status: Out<u32>) -> Result {
    cuStreamGetCaptureInfo(stream, status, Out::NULL)
}

pub fn cuStreamGetCaptureInfo(stream: Handle, status: Out<u32>, id: Out<u64>) -> Result {
    cuStreamGetCaptureInfo_v2(stream, status, id, Out::NULL, Out::NULL, Out::NULL)
}

pub fn cuStreamGetCaptureInfo_v2(
    stream: Handle,
    status: Out<u32>,
    id: Out<u64>,
    graph: Out<Handle>,
    nodes: Out<*const Handle>,
    count: Out<usize>,
) -> Result {
    cuStreamGetCaptureInfo_v3(stream, status, id, graph, nodes, Out::NULL, count)
}

/// The list of nodes lasts until the next call on the stream, as CUDA promises.
pub fn cuStreamGetCaptureInfo_v3(
    stream: Handle,
    status: Out<u32>,
    id: Out<u64>,
    graph: Out<Handle>,
    nodes: Out<*const Handle>,
    edges: Out<*const EdgeData>,
    count: Out<usize>,
) -> Result {
    static PLAIN_EDGES: [EdgeData; 1024] = [[0; _]; _];
    let stream = Stream::get(stream)?;
    if capture::is_blocked(&stream) {
        return Err(Status::STREAM_CAPTURE_IMPLICIT);
    }
    let found = capture::with(&stream, |capture| {
        if !capture.is_valid {
            return Ok(INVALIDATED);
        }
        id.offer(capture.id.0 as u64);
        graph.offer(capture.graph);
        let frontier = capture.frontier(&stream);
        if !edges.is_null() && frontier.len() > PLAIN_EDGES.len() {
            return Err(report::lacks("the edge data of over 1,024 dependencies"));
        }
        nodes.offer(frontier.as_ptr());
        edges.offer(PLAIN_EDGES.as_ptr());
        count.offer(frontier.len());
        Ok(ACTIVE)
    });
    status.set(found?.unwrap_or(NONE))
}

pub fn cuStreamUpdateCaptureDependencies(
    stream: Handle,
    nodes: Out<Handle>,
    count: usize,
    flags: u32,
) -> Result {
    cuStreamUpdateCaptureDependencies_v2(stream, nodes, In::NULL, count, flags)
}

pub fn cuStreamUpdateCaptureDependencies_v2(
    stream: Handle,
    nodes: Out<Handle>,
    edges: In<EdgeData>,
    count: usize,
    flags: u32,
) -> Result {
    const REPLACE: u32 = 1;
    let stream = Stream::get(stream)?;
    require(flags <= REPLACE)?;
    check_edges(edges, count)?;
    // SAFETY: the caller gives the length of its array, which may be the stream's own list.
    let nodes = unsafe { nodes.input().first(count)? }.to_vec();
    let updated = capture::with(&stream, |capture| {
        capture.check()?;
        store::with(capture.graph, |graph| graph.check_nodes(&nodes))?;
        if flags == REPLACE {
            capture.frontier(&stream).clear();
        }
        capture.follow(&stream, &nodes);
        Ok(())
    });
    updated?.ok_or(Status::ILLEGAL_STATE)
}

pub fn cuThreadExchangeStreamCaptureMode(mode: Out<u32>) -> Result {
    require(mode.get()? <= RELAXED)?;
    mode.set(THREAD_MODE.replace(mode.get()?))
}
