"""The parts of `commands.py`."""
