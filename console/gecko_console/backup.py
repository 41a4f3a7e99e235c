"""Saves a backup to standard output, or restores one from standard input, in the console's pod."""

import argparse
import sys
from contextlib import closing

from gecko_console.arguments import add_store_arguments, open_store
from gecko_console.store import archive
from gecko_core.errors import GeckoError
from gecko_core.storage.zoo import Zoo


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("verb", choices=["save", "restore"])
    parser.add_argument("--zoo")
    add_store_arguments(parser)
    given, _ = parser.parse_known_args()  # it is given all of the console's own flags
    try:
        zoo = Zoo.at(given.zoo) if given.zoo else None
        with closing(open_store(given)) as store:
            if given.verb == "save":
                archive.save(store, zoo, sys.stdout.buffer)
            else:
                archive.restore(store, zoo, sys.stdin.buffer)
    except GeckoError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
