"""Who is calling, and what each caller may have of a service that they share."""
