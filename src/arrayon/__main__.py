from arrayon.cli.main import main

main()
