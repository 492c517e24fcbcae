"""One reader for each kind of input. A graph's reader hands over a `Network` to be joined."""
