"""Jobs beyond one embedding: refits, new nodes, groups, links, databases and the report."""
