"""From pictures to bitmaps, and what the Lab does to bitmaps."""
