"""One contract, and a folder for each family of models."""
