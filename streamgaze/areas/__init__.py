"""Areas of interest: their shapes, visits to them, their tables, and finding them."""
