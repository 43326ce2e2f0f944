//! A graph in Graphviz's language.

use super::{Graph, Task};

pub fn dot(graph: &Graph) -> String {
    format!("digraph dot {{\n{}}}\n", cluster(graph))
}

fn cluster(graph: &Graph) -> String {
    let mut text = format!("subgraph cluster_{} {{\n", graph.handle.0);
    for (handle, node) in &graph.nodes {
        let label = match &node.task {
            Task::Kernel(run) => {
                format!(
                    "{}\\n<<<{:?}, {:?}>>>",
                    run.kernel.name(),
                    run.grid,
                    run.block
                )
            }
            Task::Copy { .. } => "MEMCPY".into(),
            Task::Fill(_) => "MEMSET".into(),
            Task::Host(_) => "HOST".into(),
            Task::Child(child) => {
                text += &cluster(child);
                "GRAPH".into()
            }
            Task::Empty => "EMPTY".into(),
            Task::Wait(_) => "EVENT_WAIT".into(),
            Task::Record(_) => "EVENT_RECORD".into(),
            Task::Allocate(_) => "MEM_ALLOC".into(),
            Task::Free(_) => "MEM_FREE".into(),
        };
        text += &format!("node_{} [label=\"{label}\"];\n", handle.0);
    }
    for (from, to) in graph.edges() {
        text += &format!("node_{} -> node_{};\n", from.0, to.0);
    }
    text + "}\n"
}
