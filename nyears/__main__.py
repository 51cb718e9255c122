from nyears.cli import main

main()
