"""The parts of `navmine stream`. The work on rows is all in the core's `stream` module."""
