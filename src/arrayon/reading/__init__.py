"""From files and objects in memory to arrays. Every guess about what a source means is made here."""
