from nextcut.cli import main

main()
