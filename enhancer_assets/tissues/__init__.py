"""Tissue enhancers: training regions, models and their evaluation."""
