"""What the files mean: sets, labels, columns and pictures. `loading.load` is the way in."""
