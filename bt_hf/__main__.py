from bt_hf.cli import main

main()
