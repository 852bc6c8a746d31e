"""The script that both executables of the standalone app run."""

from ortolan.cli import main

main()
