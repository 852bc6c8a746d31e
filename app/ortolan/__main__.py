from ortolan.cli import main

main()
