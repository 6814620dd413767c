from vscheck.cli import main

main()
