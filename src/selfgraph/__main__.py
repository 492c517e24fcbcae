from selfgraph.cli import run

raise SystemExit(run())
