from tingchao.cli.app import main

main()
