"""The bundled digits. Installed as `knn_tui.data`."""
