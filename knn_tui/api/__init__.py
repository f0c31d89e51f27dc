"""What `import knn_tui` offers to scripts and notebooks."""
