"""The results folder: validated files, their versions, and the catalog."""
