"""The Lab: degrading, restoring and compressing pictures, and measuring what that does."""
