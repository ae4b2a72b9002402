"""The built-in symbolic engine: from LLVM IR to traces."""
