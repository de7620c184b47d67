from edgesig.cli.main import main

main()
