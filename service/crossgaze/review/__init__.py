"""Tell a reviewer which translations to check: in an HTML report, or in a file's comments."""
