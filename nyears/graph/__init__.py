"""Events, time, snapshots and adjacency lists, on arrays."""
