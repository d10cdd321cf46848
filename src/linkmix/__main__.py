from linkmix.cli import main

main()
