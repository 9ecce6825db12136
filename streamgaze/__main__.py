from streamgaze.cli.app import main

main()
