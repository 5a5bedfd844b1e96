"""From draws to predictions."""
