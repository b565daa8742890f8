"""Opens the app: the same as `fusion serve --open`."""

import sys

from fusion.cli import main

if __name__ == "__main__":
    sys.exit(main(["serve", "--open", *sys.argv[1:]]))
