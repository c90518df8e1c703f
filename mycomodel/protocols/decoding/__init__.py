"""What all protocols share in reading a response."""
