"""The asset graph, one module a group. An asset loads, makes one call, and describes its result."""
