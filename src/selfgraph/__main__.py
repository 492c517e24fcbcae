from selfgraph.cli import main

raise SystemExit(main())
