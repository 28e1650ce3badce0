"""Each table's columns, declared once: they validate it on write, and document it in the UI and the manual."""
