from turnproof.cli import main

main()
