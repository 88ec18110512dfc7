import sys

from camcue_ros.cli.main import main

sys.exit(main())
