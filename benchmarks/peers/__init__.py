"""Other programs, each run in its own environment by a script here, and the report that compares them."""
