from loglens import main

raise SystemExit(main())
