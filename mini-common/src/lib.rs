//! What the workloads share: device choice, kernel cache, memory budget, error reports.
