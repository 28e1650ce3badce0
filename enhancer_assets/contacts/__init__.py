"""Enhancer-enhancer contacts: pairs, models, validation and hubs."""
