"""S-Blocks: security functions that are graphs of elements, with their rules and alerts."""
