"""The parts of a loader that MindSpore documents under this private name."""
