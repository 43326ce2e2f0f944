//! What a call is for, by its name, which the runtime and the driver spell alike.

fn stem(symbol: &str) -> &str {
    let stem = symbol.strip_prefix("cuda");
    stem.or(symbol.strip_prefix("cu")).unwrap_or(symbol)
}

/// Whether the call decides what a graph's launches will do.
pub fn shapes_a_graph(symbol: &str) -> bool {
    let starts = ["GraphAdd", "GraphInstantiate", "GraphExecUpdate"];
    let (stem, changes) = (
        stem(symbol),
        ["NodeSetParams", "NodeSetEvent", "NodeSetEnabled"],
    );
    starts.iter().any(|start| stem.starts_with(start))
        || stem.starts_with("Graph") && changes.iter().any(|change| stem.contains(change))
}

/// Whether work stays undone if the call fails and the program does not check.
pub fn carries_work(symbol: &str) -> bool {
    let starts = [
        "Launch",
        "GraphLaunch",
        "Memcpy",
        "Memset",
        "StreamWriteValue",
        "StreamWaitValue",
        "StreamBatchMemOp",
    ];
    starts.iter().any(|start| stem(symbol).starts_with(start)) || shapes_a_graph(symbol)
}
