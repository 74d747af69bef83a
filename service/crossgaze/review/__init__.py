"""The report for a reviewer: which sentences need a person, and the page that lists them."""
