"""Figures, browser tracks and the HTML report."""
