"""Speed, beside other engines and beside what the hardware allows."""
