"""From photos and drawings to bitmaps that suit a training set."""
