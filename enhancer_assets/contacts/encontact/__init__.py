"""The networks of the EnContact paper: EnContact itself, and its baseline SPEID."""
