"""Graph mode: `jit`, and the markers that programs written for it use."""
