import sys

from memlane_app import main

sys.exit(main())
