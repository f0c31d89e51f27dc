"""Files in and out. Nothing here decides what the contents mean; that is for `reading`."""
