"""The HTTP layer. `routes` lists the endpoints."""

import os

# On import, prometheus_client would treat an empty variable as a directory name.
if not os.environ.get("PROMETHEUS_MULTIPROC_DIR"):
    os.environ.pop("PROMETHEUS_MULTIPROC_DIR", None)
