from jointrisk.cli import main

main()
