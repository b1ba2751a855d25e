from steersman.cli import main

raise SystemExit(main())
