"""The labelled array and its splits. Nothing here guesses at what a source means."""
