from verifier_lab.cli import main

raise SystemExit(main())
