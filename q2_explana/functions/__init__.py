"""From taxa to functions: other tools' files in, functional profiles out."""
