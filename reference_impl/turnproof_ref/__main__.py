from turnproof_ref.surfaces.cli import main

main()
