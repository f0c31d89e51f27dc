from knn_tui.cli import main

main()
