"""The command. It imports the library lazily, so that help is instant."""
