//! Graphs as wholes, their edges, and the objects that they keep alive.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::Mutex;
use std::{fs, iter};

use shakedown_cuda::types::{Address, EdgeData, HostFunction};
use shakedown_cuda::{Handle, In, Lock, Out, Result, Status, Text, require};

use crate::graph::{Graph, USER_OBJECTS, UserObject, dot, store};
use crate::{context, report};

pub fn cuGraphCreate(result: Out<Handle>, flags: u32) -> Result {
    context::admit()?;
    require(flags == 0)?;
    result.set_with(|| Ok(store::add(Graph::new())))
}

pub fn cuGraphClone(result: Out<Handle>, graph: Handle) -> Result {
    let copy = store::with(graph, |graph| Ok(graph.copy()))?;
    result.set_with(|| Ok(store::add(copy)))
}

pub fn cuGraphDestroy(graph: Handle) -> Result {
    context::admit()?;
    store::remove(graph)
}

pub fn cuGraphDebugDotPrint(graph: Handle, path: Text, _flags: u32) -> Result {
    let text = store::with(graph, |graph| Ok(dot(graph)))?;
    let path = OsStr::from_bytes(path.get()?.to_bytes());
    fs::write(path, text).map_err(|_| Status::OPERATING_SYSTEM)
}

pub fn cuGraphNodeFindInClone(result: Out<Handle>, node: Handle, clone: Handle) -> Result {
    store::with(clone, |clone| {
        let found = clone.nodes.iter().find(|(_, it)| it.original == Some(node));
        result.set(*found.ok_or(Status::INVALID_VALUE)?.0)
    })
}

pub fn cuGraphDestroyNode(node: Handle) -> Result {
    store::with_owner_of(node, |graph| {
        graph.remove(node);
        Ok(())
    })
}

pub fn cuGraphGetNodes(graph: Handle, nodes: Out<Handle>, count: Out<usize>) -> Result {
    let all = store::with(graph, |graph| Ok(graph.nodes.keys().copied().collect()))?;
    list(all, nodes, Out::NULL, count)
}

pub fn cuGraphGetRootNodes(graph: Handle, nodes: Out<Handle>, count: Out<usize>) -> Result {
    let roots = store::with(graph, |graph| {
        let roots = graph
            .nodes
            .iter()
            .filter(|(_, it)| it.dependencies.is_empty());
        Ok(roots.map(|(&handle, _)| handle).collect())
    })?;
    list(roots, nodes, Out::NULL, count)
}

pub fn cuGraphGetEdges(
    graph: Handle,
    from: Out<Handle>,
    to: Out<Handle>,
    count: Out<usize>,
) -> Result {
    cuGraphGetEdges_v2(graph, from, to, Out::NULL, count)
}

pub fn cuGraphGetEdges_v2(
    graph: Handle,
    from: Out<Handle>,
    to: Out<Handle>,
    edges: Out<EdgeData>,
    count: Out<usize>,
) -> Result {
    require(from.is_null() == to.is_null())?;
    let (sources, targets) = store::with(graph, |graph| Ok(graph.edges().unzip()))?;
    list(sources, from, Out::NULL, (&mut count.get()?).into())?;
    list(targets, to, edges, count)
}

pub fn cuGraphNodeGetDependencies(node: Handle, nodes: Out<Handle>, count: Out<usize>) -> Result {
    cuGraphNodeGetDependencies_v2(node, nodes, Out::NULL, count)
}

pub fn cuGraphNodeGetDependencies_v2(
    node: Handle,
    nodes: Out<Handle>,
    edges: Out<EdgeData>,
    count: Out<usize>,
) -> Result {
    let found = store::with_owner_of(node, |graph| Ok(graph.node(node)?.dependencies.clone()))?;
    list(found, nodes, edges, count)
}

pub fn cuGraphNodeGetDependentNodes(node: Handle, nodes: Out<Handle>, count: Out<usize>) -> Result {
    cuGraphNodeGetDependentNodes_v2(node, nodes, Out::NULL, count)
}

pub fn cuGraphNodeGetDependentNodes_v2(
    node: Handle,
    nodes: Out<Handle>,
    edges: Out<EdgeData>,
    count: Out<usize>,
) -> Result {
    let found = store::with_owner_of(node, |graph| {
        let outgoing = graph.edges().filter(|&(from, _)| from == node);
        Ok(outgoing.map(|(_, to)| to).collect())
    })?;
    list(found, nodes, edges, count)
}

pub fn cuGraphAddDependencies(
    graph: Handle,
    from: In<Handle>,
    to: In<Handle>,
    count: usize,
) -> Result {
    cuGraphAddDependencies_v2(graph, from, to, In::NULL, count)
}

pub fn cuGraphAddDependencies_v2(
    graph: Handle,
    from: In<Handle>,
    to: In<Handle>,
    edges: In<EdgeData>,
    count: usize,
) -> Result {
    check_edges(edges, count)?;
    change_edges(graph, [from, to], count, |dependencies, from| {
        require(!dependencies.contains(&from)).map(|()| dependencies.push(from))
    })
}

pub fn cuGraphRemoveDependencies(
    graph: Handle,
    from: In<Handle>,
    to: In<Handle>,
    count: usize,
) -> Result {
    cuGraphRemoveDependencies_v2(graph, from, to, In::NULL, count)
}

pub fn cuGraphRemoveDependencies_v2(
    graph: Handle,
    from: In<Handle>,
    to: In<Handle>,
    edges: In<EdgeData>,
    count: usize,
) -> Result {
    check_edges(edges, count)?;
    change_edges(graph, [from, to], count, |dependencies, from| {
        require(dependencies.contains(&from)).map(|()| dependencies.retain(|&it| it != from))
    })
}

pub fn cuUserObjectCreate(
    result: Out<Handle>,
    data: Address,
    destroy: HostFunction,
    references: u32,
    flags: u32,
) -> Result {
    const NO_DESTRUCTOR_SYNC: u32 = 1;
    context::admit()?;
    require(flags == NO_DESTRUCTOR_SYNC && is_count(references))?;
    let destroy = destroy.ok_or(Status::INVALID_VALUE)?;
    let make = |handle| UserObject {
        handle,
        destroy,
        data,
        references: Mutex::new(references.into()),
    };
    result.set_with(|| Ok(USER_OBJECTS.add(make).handle))
}

pub fn cuUserObjectRetain(object: Handle, count: u32) -> Result {
    require(is_count(count))?;
    let object = USER_OBJECTS
        .get(object)
        .map_err(|_| Status::INVALID_VALUE)?;
    *object.references.locked() += u64::from(count);
    Ok(())
}

pub fn cuUserObjectRelease(object: Handle, count: u32) -> Result {
    require(is_count(count))?;
    let object = USER_OBJECTS
        .get(object)
        .map_err(|_| Status::INVALID_VALUE)?;
    let mut references = object.references.locked();
    *references = references
        .checked_sub(count.into())
        .ok_or(Status::INVALID_VALUE)?;
    if *references == 0 {
        USER_OBJECTS.remove(object.handle)?;
    }
    Ok(())
}

pub fn cuGraphRetainUserObject(graph: Handle, handle: Handle, count: u32, flags: u32) -> Result {
    const MOVE: u32 = 1;
    require(flags <= MOVE && is_count(count))?;
    let object = USER_OBJECTS
        .get(handle)
        .map_err(|_| Status::INVALID_VALUE)?;
    store::with(graph, |graph| {
        if flags == MOVE {
            cuUserObjectRelease(handle, count)?;
        }
        graph.objects.extend(iter::repeat_n(object, count as usize));
        Ok(())
    })
}

pub fn cuGraphReleaseUserObject(graph: Handle, object: Handle, count: u32) -> Result {
    store::with(graph, |graph| {
        let held = graph
            .objects
            .iter()
            .filter(|it| it.handle == object)
            .count();
        require((1..=held).contains(&(count as usize)))?;
        let references = graph.objects.extract_if(.., |it| it.handle == object);
        references.take(count as usize).for_each(drop);
        Ok(())
    })
}

fn is_count(references: u32) -> bool {
    (1..=i32::MAX as u32).contains(&references)
}

pub(super) fn check_edges(edges: In<EdgeData>, count: usize) -> Result {
    // SAFETY: the caller gives the length of its array.
    let edges = unsafe { edges.first(if edges.is_null() { 0 } else { count })? };
    if edges.as_flattened().iter().any(|&byte| byte != 0) {
        return Err(report::refuses(
            "a graph's edge that is not a plain dependency",
        ));
    }
    Ok(())
}

fn change_edges(
    graph: Handle,
    [from, to]: [In<Handle>; 2],
    count: usize,
    change: impl Fn(&mut Vec<Handle>, Handle) -> Result,
) -> Result {
    // SAFETY: the caller gives the length of its arrays.
    let (from, to) = unsafe { (from.first(count)?, to.first(count)?) };
    store::with(graph, |graph| {
        iter::zip(from, to).try_for_each(|(&from, &to)| {
            graph.check_nodes(&[from, to])?;
            change(&mut graph.node(to)?.dependencies, from)
        })
    })
}

/// With no array, this only counts. Spare places in an array become null.
fn list(
    mut found: Vec<Handle>,
    nodes: Out<Handle>,
    edges: Out<EdgeData>,
    count: Out<usize>,
) -> Result {
    let (room, total) = (count.get()?, found.len());
    if nodes.is_null() {
        require(edges.is_null())?;
        return count.set(total);
    }
    found.resize(room, Handle::NULL);
    // SAFETY: the caller gives the length of its arrays.
    unsafe {
        nodes.set_all(&found)?;
        if !edges.is_null() {
            edges.set_all(&vec![EdgeData::default(); room])?;
        }
    }
    count.set(total.min(room))
}
