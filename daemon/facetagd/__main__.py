from facetagd.cli.main import main

main()
