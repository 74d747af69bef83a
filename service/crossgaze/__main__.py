from crossgaze.cli import main

main()
