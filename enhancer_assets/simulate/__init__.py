"""Writes a study with planted truth, in the real file formats, at any size."""
