"""How a cell's value depends on a model's parameters."""
