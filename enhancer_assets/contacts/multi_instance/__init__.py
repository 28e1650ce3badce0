"""The default contact model, which learns from every loop."""
