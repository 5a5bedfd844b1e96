"""One reader for each family of formats. Each turns the bytes of a file into a listing."""
