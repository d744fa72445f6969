"""The commands that `aphasia tune` takes. Each module has `variable` and `prepare`."""
