"""Speed and memory, side by side with the alternatives. See docs/performance.md."""
