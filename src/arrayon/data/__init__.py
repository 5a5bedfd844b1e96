"""The labelled array, its constructors and its folds."""
