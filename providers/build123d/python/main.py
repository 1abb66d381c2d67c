"""The build123d bridge: exact solids on OpenCASCADE."""

import sys
from pathlib import Path


def main() -> None:
    # The engine starts Python isolated from the user's settings, which also leaves this folder off the path.
    sys.path.insert(0, str(Path(__file__).parent))
    from semloop_bridge import Host, serve_pipes

    def make_host() -> Host:
        from host import ExactHost

        return ExactHost()

    serve_pipes(make_host)


if __name__ == "__main__":
    main()
