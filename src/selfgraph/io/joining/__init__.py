"""The rules that hold for every format: a `Network` and its nodes' files become a `Graph`."""
